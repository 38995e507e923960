// Reading the fields of a .tflite file's tables as the IR's lists and types.
#pragma once

#include <optional>
#include <string>

#include "ir/types/type.h"
#include "schema/tflite_generated.h"

namespace liteconv::tflite {

// The format tells an absent vector or string from an empty one; these functions do not.
template <typename T>
int64_t Count(const flatbuffers::Vector<T>* vector) {
  return vector == nullptr ? 0 : vector->size();
}
template <typename T>
auto Items(const flatbuffers::Vector<T>* vector) {
  List<decltype(vector->Get(0))> items;
  for (int64_t i = 0; i < Count(vector); ++i) items.push_back(vector->Get(i));
  return items;
}
inline Ints Numbers(const flatbuffers::Vector<int32_t>* vector) {
  return vector == nullptr ? Ints() : Ints(vector->begin(), vector->end());
}
inline std::string Text(const flatbuffers::String* text) { return flatbuffers::GetString(text); }

// Empty for a type that the IR lacks.
std::optional<DType> FromTensorType(fb::TensorType type);
// With -1 for a dynamic size.
Ints DeclaredShape(const fb::Tensor& tensor);
// With one scale, or one for each channel.
bool IsQuantized(const fb::Tensor& tensor);
// Null unless it has a scale for each block.
inline const fb::BlockwiseQuantization* BlocksOf(const fb::Tensor& tensor) {
  const fb::QuantizationParameters* parameters = tensor.quantization();
  return parameters == nullptr ? nullptr : parameters->details_as_BlockwiseQuantization();
}

}  // namespace liteconv::tflite
