#include "ir/ops/stored.h"

#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace ops {

const Op kStored({
    .name = "stored",
    .infer = [](const TypeArgs& args) -> List<Type> {
      if (args[0].dtype == DType::kF16) return {args[0]};
      Require(IsInteger(args[0].dtype), "only integers and f16 can be stored, not ", args[0].dtype);
      return {{DType::kF32, args[0].shape}};
    },
});

const Op kRecode({
    .name = "recode",
    .infer = [](const TypeArgs& args) { return args.operands; },
});

}  // namespace ops

namespace {

Value AddQuantized(const Op& op, Value operand, SharedQuantization quantization) {
  Graph& graph = operand.graph();
  const Value result = graph.Add(op, {operand}, {}).result();
  graph.SetQuantization(result, std::move(quantization));
  return result;
}

SharedQuantization Transposed(const Quantization& quantization, const Dims& shape,
                              const Ints& perm) {
  const Ints sizes = quantization.ParameterSizes(shape);
  Quantization moved = quantization;
  if (moved.granularity != Granularity::kTensor) moved.axis = perm.IndexOf(moved.axis);
  moved.scales = Tensor::Of(DType::kF32, sizes, moved.scales).Transposed(perm).values<float>();
  if (moved.zero_points.size() > 1) {
    moved.zero_points =
        Tensor::Of(DType::kI64, sizes, moved.zero_points).Transposed(perm).values<int64_t>();
  }
  return std::make_shared<const Quantization>(std::move(moved));
}

}  // namespace

SharedQuantization QuantizationOf(Value integers, Value scale, Value zero_point) {
  const std::optional<StorageType> storage = AsStorageType(integers.dtype());
  const std::optional<double> zero = SplatOf(zero_point);
  if (!storage || !zero || integers.constant() == nullptr || scale.constant() == nullptr ||
      !BroadcastsInto(scale.shape(), integers.shape()) ||
      !BroadcastsInto(zero_point.shape(), integers.shape())) {
    return nullptr;
  }
  const Tensor scales = scale.constant()->Broadcast(Sizes(integers.shape())).Compact();
  const auto level = static_cast<int64_t>(*zero);
  const SharedQuantization quantization =
      scales.count() == 1 ? PerTensor(*storage, scales.values<float>()[0], level)
                          : PerAxis(*storage, scales.sizes().IndexOf(scales.count()),
                                    scales.values<float>(), {level});
  return quantization->WhyInvalid(integers.shape()).empty() ? quantization : nullptr;
}

Value Stored(Value elements, SharedQuantization quantization) {
  RequireConstant(elements, "stored operand");
  return AddQuantized(ops::kStored, elements, std::move(quantization));
}

Value AsStored(Value elements, Value scale, Value zero_point) {
  if (elements.dtype() == DType::kF16) {
    const bool is_unscaled = SplatOf(scale) == 1 && SplatOf(zero_point) == 0;
    return is_unscaled ? Stored(elements, nullptr) : Value();
  }
  const SharedQuantization quantization = QuantizationOf(elements, scale, zero_point);
  return quantization ? Stored(elements, quantization) : Value();
}

Value TransposeStored(const Node& stored, const Ints& perm) {
  const SharedQuantization& quantization = stored.type().quantization;
  return Stored(Constant(stored.graph(), stored.operand(0).constant()->Transposed(perm)),
                quantization ? Transposed(*quantization, stored.shape(), perm) : nullptr);
}

Value Recode(Value x, SharedQuantization quantization) {
  return AddQuantized(ops::kRecode, x, std::move(quantization));
}

bool IsRowLookup(const Node& node) {
  return node.Is(ops::kGather) && node.operand(0).DefinedBy(ops::kStored) != nullptr &&
         node.operand(0).type().is_quantized() && !node.has_quantized_result() && node[kAxis] == 0;
}

bool UsesQuantizedTypes(const Node& node) {
  return node.Is(ops::kStored) || node.Is(ops::kRecode) || node.has_quantized_result();
}

bool UsesQuantizedTypes(const Graph& graph) {
  const auto has_such_node = [](const Graph* each) {
    for (int64_t id = 0; id < each->id_limit(); ++id) {
      if (UsesQuantizedTypes(each->node(id))) return true;
    }
    return false;
  };
  return has_such_node(&graph) || SubgraphsOf(graph).Any(has_such_node);
}

}  // namespace liteconv
