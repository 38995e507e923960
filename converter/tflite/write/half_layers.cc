#include "converter/tflite/write/half_layers.h"

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/types/axes.h"

namespace liteconv::tflite {
namespace {

class Isolator {
 public:
  Isolator(fb::ModelT& model, fb::SubGraphT& outer) : model_(model), outer_(outer) {
    for (const auto& op : outer.operators) {
      if (CodeOf(*op) != fb::BuiltinOperator::DEQUANTIZE) continue;
      const fb::TensorT& source = *outer.tensors[op->inputs[0]];
      if (source.type == fb::TensorType::FLOAT16 && source.buffer != 0) {
        widenings_[op->outputs[0]] = op.get();
      }
    }
  }

  void Run(const std::function<fb::OperatorT()>& make_call) {
    absl::flat_hash_set<int32_t> read(outer_.outputs.begin(), outer_.outputs.end());
    for (const auto& op : outer_.operators) {
      if (IsLargeHalfLayer(*op)) *op = Isolated(*op, make_call());
      read.insert(op->inputs.begin(), op->inputs.end());
    }
    std::erase_if(outer_.operators, [&](const auto& op) {
      return !op->outputs.empty() && widenings_.contains(op->outputs[0]) &&
             !read.contains(op->outputs[0]);
    });
  }

 private:
  fb::BuiltinOperator CodeOf(const fb::OperatorT& op) const {
    return model_.operator_codes[op.opcode_index]->builtin_code;
  }

  // Copying smaller weights costs less than a call.
  bool IsLargeHalfLayer(const fb::OperatorT& op) const {
    constexpr int64_t kFewestWeights = 1 << 14;
    return (CodeOf(op) == fb::BuiltinOperator::FULLY_CONNECTED ||
            CodeOf(op) == fb::BuiltinOperator::CONV_2D) &&
           widenings_.contains(op.inputs[1]) &&
           ElementCount(Ints::From(outer_.tensors[op.inputs[1]]->shape)) >= kFewestWeights;
  }

  fb::OperatorT Isolated(fb::OperatorT layer, fb::OperatorT call) {
    const auto index = static_cast<int32_t>(model_.subgraphs.size());
    fb::SubGraphT& inner = *model_.subgraphs.emplace_back(std::make_unique<fb::SubGraphT>());
    const auto copy = [&](int32_t tensor) {
      inner.tensors.push_back(std::make_unique<fb::TensorT>(*outer_.tensors[tensor]));
      return static_cast<int32_t>(inner.tensors.size() - 1);
    };
    for (int32_t& operand : layer.inputs) {
      if (operand < 0) continue;
      const int32_t original = std::exchange(operand, copy(operand));
      if (widenings_.contains(original)) {
        auto widening = std::make_unique<fb::OperatorT>(*widenings_.at(original));
        widening->inputs = {copy(widening->inputs[0])};
        widening->outputs = {operand};
        inner.operators.push_back(std::move(widening));
      } else if (outer_.tensors[original]->buffer == 0) {
        call.inputs.push_back(original);
        inner.inputs.push_back(operand);
      }
    }
    call.outputs = layer.outputs;
    call.builtin_options.Set(
        fb::IfOptionsT{.then_subgraph_index = index, .else_subgraph_index = index});
    inner.name = outer_.tensors[layer.outputs[0]]->name;
    inner.outputs = layer.outputs = {copy(layer.outputs[0])};
    inner.operators.push_back(std::make_unique<fb::OperatorT>(std::move(layer)));
    return call;
  }

  fb::ModelT& model_;
  fb::SubGraphT& outer_;
  // The DEQUANTIZE of float16 weights that yields each tensor.
  absl::flat_hash_map<int32_t, const fb::OperatorT*> widenings_;
};

bool GrowsInto(const Dims& before, const Dims& after) {
  if (before.size() < 3 || before.size() != after.size()) return false;
  const Ints changed =
      Range(before.size()).Filter([&](int64_t i) { return before[i] != after[i]; });
  if (changed.size() != 1) return false;
  // The new length adds that of the new tokens, or is another input's. A size that only follows
  // from the old one is a cache's if it is a few more; a vocoder's is a multiple.
  const Dim old_length = before[changed[0]];
  const Dim added = after[changed[0]] - old_length;
  if (old_length.is_static() || after[changed[0]].is_static()) return false;
  return added.is_static() ? added.size() > 0 : SymbolsOf({added}) != SymbolsOf({old_length});
}

}  // namespace

bool HasGrowingCache(const Graph& graph) {
  return graph.inputs().Any([&](const Node* input) {
    return IsFloat(input->type().dtype) && graph.outputs().Any([&](const Node* output) {
      return GrowsInto(input->shape(), output->operand(0).shape());
    });
  });
}

void IsolateHalfLayers(fb::ModelT& model, int64_t subgraph,
                       const std::function<fb::OperatorT()>& make_call) {
  Isolator(model, *model.subgraphs[subgraph]).Run(make_call);
}

}  // namespace liteconv::tflite
