#include "converter/tflite/summary/costs.h"

#include <algorithm>
#include <map>

#include "converter/tflite/summary/loops.h"
#include "ir/base/limits.h"

namespace liteconv::tflite {
namespace {

double Count(const Ints& sizes) {
  double count = 1;
  for (const int64_t size : sizes) count *= static_cast<double>(std::max<int64_t>(size, 0));
  return count;
}

Costs Dearer(Costs a, Costs b) {
  return {std::max(a.multiply_adds, b.multiply_adds), std::max(a.peak_bytes, b.peak_bytes)};
}

class OwnCosts {
 public:
  OwnCosts(const ModelFile& file, const fb::SubGraph& subgraph)
      : file_(file), subgraph_(subgraph), tensors_(Items(subgraph.tensors())) {}

  // An activation lives from the op that first mentions it to the last that does.
  // `inner` is what the subgraphs of each op need besides.
  double PeakMemory(const List<double>& inner) const {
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
    for (int64_t i = 0; i < inner.size(); ++i) {
      changes[i + 1] += inner[i];
      changes[i + 2] -= inner[i];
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
    if (file_.CodeOf(op) == UNIDIRECTIONAL_SEQUENCE_LSTM) {
      // Each step applies the input's and the state's matrix of each gate, and the projection.
      double per_step = 0;
      for (const uint32_t position : {1, 2, 3, 4, 5, 6, 7, 8, 16}) {
        const Ints matrix = shape(op.inputs(), position);
        if (!matrix.empty()) per_step += Count(matrix);
      }
      const Ints input = shape(op.inputs(), 0);
      return input.empty() ? 0 : per_step * Count(input.Removing(input.size() - 1));
    }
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

 private:
  const ModelFile& file_;
  const fb::SubGraph& subgraph_;
  List<const fb::Tensor*> tensors_;
};

// NOLINTBEGIN(misc-no-recursion): as deep as subgraphs nest, which is limited.
class CostsWithCallees {
 public:
  explicit CostsWithCallees(const ModelFile& file) : file_(file), loops_(file) {}

  Costs Of(int64_t index, int64_t depth) {
    const fb::SubGraph& subgraph = file_.SubgraphAt(index);
    // A subgraph that calls itself finds the zeros that are entered here.
    if (!known_.try_emplace(index).second || depth > limits::kNesting) return known_[index];
    const OwnCosts own(file_, subgraph);
    double multiply_adds = 0;
    List<double> inner_bytes;
    for (const fb::Operator* op : Items(subgraph.operators())) {
      const Costs inner = OfCallees(index, *op, depth + 1);
      multiply_adds += own.MultiplyAdds(*op) + inner.multiply_adds;
      inner_bytes.push_back(inner.peak_bytes);
    }
    return known_[index] = {multiply_adds, own.PeakMemory(inner_bytes)};
  }

 private:
  Costs OfCallees(int64_t caller, const fb::Operator& op, int64_t depth) {
    if (const fb::IfOptions* branch = op.builtin_options_as_IfOptions()) {
      return Dearer(Of(branch->then_subgraph_index(), depth),
                    Of(branch->else_subgraph_index(), depth));
    }
    if (const auto* composite = op.builtin_options_2_as_StableHLOCompositeOptions()) {
      return Of(composite->decomposition_subgraph_index(), depth);
    }
    const fb::WhileOptions* loop = op.builtin_options_as_WhileOptions();
    if (loop == nullptr) return {};
    const Costs condition = Of(loop->cond_subgraph_index(), depth);
    const Costs body = Of(loop->body_subgraph_index(), depth);
    const double trips = loops_.TripCount(caller, op).value_or(1);
    return {trips * (condition.multiply_adds + body.multiply_adds),
            condition.peak_bytes + body.peak_bytes};
  }

  const ModelFile& file_;
  CountedLoops loops_;
  std::map<int64_t, Costs> known_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

Costs HighestCosts(const ModelFile& file) {
  CostsWithCallees costs(file);
  Costs highest;
  for (int64_t i = 0; i < file.model().subgraphs()->size(); ++i)
    highest = Dearer(highest, costs.Of(i, 0));
  return highest;
}

}  // namespace liteconv::tflite
