// A .tflite file that the FlatBuffers verifier has passed, and whose indices are all in range.
#pragma once

#include <optional>
#include <string>

#include "converter/tflite/fields.h"
#include "converter/tflite/kernel.h"
#include "converter/tflite/metadata_names.h"
#include "ir/model.h"

namespace liteconv::tflite {

// An optional input that is left out.
inline constexpr int64_t kNoTensor = -1;

struct NamedTensor {
  std::string name;
  int64_t index;
};

// A signature, with its inputs and outputs in the subgraph's order.
struct EntryPoint {
  std::string key;
  const fb::SubGraph* subgraph;
  List<NamedTensor> inputs, outputs;
};

class ModelFile {
 public:
  explicit ModelFile(Bytes content);

  const fb::Model& model() const { return *model_; }
  // Those of the main subgraph come first.
  List<EntryPoint> EntryPoints() const;
  // These two take the index that an op such as IF holds.
  const fb::SubGraph& SubgraphAt(int64_t index) const;
  EntryPoint Callee(int64_t index) const;
  List<MetadataEntry> MetadataEntries() const;
  Bytes Buffer(uint32_t index) const;

  Builtin CodeOf(const fb::Operator& op) const;
  std::string NameOf(const fb::Operator& op) const;

 private:
  void CheckIndices(const fb::SubGraph& subgraph, int64_t& budget) const;

  Bytes content_;
  const fb::Model* model_ = nullptr;
};

// As in the IR, or else as in the format.
std::string TypeName(fb::TensorType type);

}  // namespace liteconv::tflite
