#include "converter/tflite/summary.h"

#include <algorithm>
#include <set>

#include "converter/source/mapped_file.h"
#include "converter/tflite/read_file.h"
#include "ir/axes.h"

namespace liteconv::tflite {
namespace {

TensorSummary Describe(const fb::Tensor& tensor, const std::string& name) {
  TensorSummary summary{name, TypeName(tensor.type()), DeclaredShape(tensor)};
  if (!IsQuantized(tensor)) return summary;
  summary.scale = tensor.quantization()->scale()->Get(0);
  const Ints zeros = Items(tensor.quantization()->zero_point());
  summary.zero_point = zeros.empty() ? 0 : zeros[0];
  return summary;
}

// Counts are doubles, since a file may declare any sizes.
double Count(const Ints& sizes) {
  double count = 1;
  for (const int64_t size : sizes) count *= static_cast<double>(std::max<int64_t>(size, 0));
  return count;
}

int64_t Saturated(double count) { return static_cast<int64_t>(count < 0x1p62 ? count : 0x1p62); }

class Subgraph {
 public:
  Subgraph(const ModelFile& file, const fb::SubGraph& subgraph)
      : file_(file), subgraph_(subgraph), tensors_(Items(subgraph.tensors())) {}

  // An activation lives from the op that first mentions it to the last that does.
  double PeakMemory() const {
    List<Ints> steps = {Numbers(subgraph_.inputs())};
    for (const fb::Operator* op : Items(subgraph_.operators())) {
      steps.push_back(Numbers(op->inputs()) + Numbers(op->outputs()));
    }
    steps.push_back(Numbers(subgraph_.outputs()));
    std::map<int64_t, std::pair<int64_t, int64_t>> lives;
    for (int64_t step = 0; step < steps.size(); ++step) {
      for (const int64_t index : steps[step]) {
        if (index != kNoTensor) lives.try_emplace(index, step, step).first->second.second = step;
      }
    }
    List<double> changes(steps.size() + 1);
    for (const auto& [index, life] : lives) {
      const fb::Tensor& tensor = *tensors_[index];
      if (file_.Buffer(tensor.buffer()).size() > 0) continue;
      const auto width = ByteWidth(FromTensorType(tensor.type()).value_or(DType::kU8));
      const double bytes = Count(Numbers(tensor.shape())) * static_cast<double>(width);
      changes[life.first] += bytes;
      changes[life.second + 1] -= bytes;
    }
    double live = 0;
    return std::ranges::max(changes.Map([&](double change) { return live += change; }));
  }

  double MultiplyAdds(const fb::Operator& op) const {
    using enum fb::BuiltinOperator;
    const auto shape = [&](const flatbuffers::Vector<int32_t>* indices, uint32_t position) {
      const bool exists =
          indices != nullptr && position < indices->size() && indices->Get(position) != kNoTensor;
      return exists ? Numbers(tensors_[indices->Get(position)]->shape()) : Ints();
    };
    const Ints weights = shape(op.inputs(), 1);
    if (weights.size() < 2) return 0;
    const double results = Count(shape(op.outputs(), 0));
    const int64_t last = weights.size() - 1;
    switch (file_.CodeOf(op)) {
      case CONV_2D:
      case FULLY_CONNECTED:
        return results * Count(weights.Removing(0));
      case DEPTHWISE_CONV_2D:
      case CONV_3D:
        return results * Count(weights.Removing(last));
      case TRANSPOSE_CONV:
        return Count(shape(op.inputs(), 2)) * Count(weights.Removing(last));
      case BATCH_MATMUL: {
        const fb::BatchMatMulOptions* options = op.builtin_options_as_BatchMatMulOptions();
        const bool is_adjoint = options != nullptr && options->adj_y();
        return results * Count({weights[is_adjoint ? last : last - 1]});
      }
      default:
        return 0;
    }
  }

  void AddTo(FileSummary& summary, std::set<uint32_t>& buffers) const {
    for (const fb::Tensor* tensor : tensors_) {
      ++summary.tensor_types[TypeName(tensor->type())];
      if (buffers.insert(tensor->buffer()).second) {
        summary.weight_bytes += file_.Buffer(tensor->buffer()).size();
      }
    }
    double multiply_adds = 0;
    for (const fb::Operator* op : Items(subgraph_.operators())) {
      ++summary.ops[file_.NameOf(*op)];
      multiply_adds += MultiplyAdds(*op);
      if (file_.CodeOf(*op) != Builtin::TRANSPOSE) continue;
      for (const fb::Tensor* result : tensors_.Pick(Numbers(op->outputs()))) {
        summary.transposes.push_back(Describe(*result, Text(result->name())));
      }
    }
    summary.multiply_adds = std::max(summary.multiply_adds, Saturated(multiply_adds));
    summary.peak_memory_bytes = std::max(summary.peak_memory_bytes, Saturated(PeakMemory()));
  }

 private:
  const ModelFile& file_;
  const fb::SubGraph& subgraph_;
  List<const fb::Tensor*> tensors_;
};

}  // namespace

std::string TypeText(const TensorSummary& tensor) {
  return Cat(tensor.dtype,
             tensor.shape.Map([](int64_t size) { return size < 0 ? "?" : Cat(size); }));
}

FileSummary Summarize(const std::string& path) {
  const Bytes content = MapFile(path);
  const ModelFile file(content);
  FileSummary summary{.bytes = content.size(), .metadata = file.MetadataEntries()};
  for (const EntryPoint& entry : file.EntryPoints()) {
    const auto describe = [&](const NamedTensor& tensor) {
      return Describe(*entry.subgraph->tensors()->Get(tensor.index), tensor.name);
    };
    summary.signatures.push_back(
        {entry.key, entry.inputs.Map(describe), entry.outputs.Map(describe)});
  }
  for (const MetadataEntry& entry : summary.metadata) {
    const std::string_view text = entry.bytes.text();
    if (entry.name == kMinRuntimeVersion)
      summary.min_runtime_version = text.substr(0, text.find('\0'));
  }
  std::set<uint32_t> buffers;
  for (const fb::SubGraph* subgraph : *file.model().subgraphs()) {
    Subgraph(file, *subgraph).AddTo(summary, buffers);
  }
  return summary;
}

}  // namespace liteconv::tflite
