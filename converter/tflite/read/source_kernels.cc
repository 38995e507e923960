#include "converter/tflite/read/source_kernels.h"

#include <set>

namespace liteconv::tflite {

SourceKernels SourceKernelsOf(const ModelFile& file) {
  using enum fb::TensorType;

  const List<Builtin> layers = {Builtin::CONV_2D, Builtin::DEPTHWISE_CONV_2D,
                                Builtin::TRANSPOSE_CONV, Builtin::FULLY_CONNECTED};
  SourceKernels kinds;
  // The types of all quantized results, which decide for a model without layers.
  std::set<fb::TensorType> computed;
  for (const fb::SubGraph* subgraph : *file.model().subgraphs()) {
    const List<const fb::Tensor*> tensors = Items(subgraph->tensors());
    for (const fb::Operator* op : Items(subgraph->operators())) {
      for (const fb::Tensor* result : tensors.Pick(Numbers(op->outputs()))) {
        if (IsQuantized(*result)) computed.insert(result->type());
      }
      if (!layers.Contains(file.CodeOf(*op))) continue;
      const fb::TensorType weights = tensors[Numbers(op->inputs())[1]]->type();
      const fb::TensorType result = tensors[Numbers(op->outputs())[0]]->type();
      kinds.int16 |= result == INT16;
      kinds.hybrid |= result == FLOAT32 && (weights == INT8 || weights == INT4);
    }
  }
  kinds.int16 |= computed == std::set{INT16};
  return kinds;
}

}  // namespace liteconv::tflite
