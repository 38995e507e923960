#include "ir/execute/executor.h"

#include <algorithm>
#include <map>

#include "ir/execute/floats.h"
#include "ir/execute/rows.h"
#include "ir/ops/contraction.h"
#include "ir/ops/control_flow.h"
#include "ir/ops/convolution.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/pool.h"
#include "ir/ops/quantization.h"
#include "ir/ops/reduction.h"

namespace liteconv {
namespace {

// A longer sum in f32 would lose digits that the evaluator keeps.
constexpr int64_t kLongestSum = 1 << 16;

// The constants that a weight is made of: itself, or its integers, scales and zero points.
List<Tensor> PartsOf(Value weight) {
  if (weight.constant() != nullptr) return {*weight.constant()};
  return weight.node().operands().Map([](Value part) { return *part.constant(); });
}

// The scale of each row of a weight that is symmetric i8. Empty for any other.
List<float> RowScalesOf(const List<Tensor>& parts) {
  if (parts.size() == 1 || parts[0].dtype() != DType::kI8 || parts[2].Splat() != 0) return {};
  const Ints column = Ints(parts[0].rank(), 1).With(0, parts[0].sizes()[0]);
  const Tensor scales = parts[1].Compact();
  if (!BroadcastsInto(scales.type().shape, ToDims(column))) return {};
  return scales.Broadcast(column).values<float>();
}

Tensor AsFloats(const Tensor& x) {
  if (x.dtype() == DType::kF32) return x;
  const Tensor compact = x.Compact();
  return Tensor(DType::kF32, compact.sizes(), Bytes::Own(compact.values<float>()))
      .Broadcast(x.sizes());
}

Tensor Dequantized(const VectorKernels& kernels, const List<Tensor>& parts) {
  Tensor floats = AsFloats(parts[0]);
  const auto apply = [&](BinaryFunction function, const Tensor& part, double neutral) {
    if (part.Splat() == neutral || floats.count() == 0) return;
    floats = CombineElements(kernels, function, floats, AsFloats(part), parts[0].sizes());
  };
  apply(BinaryFunction::kSub, parts[2], 0);
  apply(BinaryFunction::kMul, parts[1], 1);
  return floats;
}

bool IsUngroupedLayer(const Node& node) {
  return node.Is(ops::kFullyConnected) || (node.Is(ops::kConv) && Groups(node) == 1);
}

// Whether only panels are made of a weight, so that no one needs its floats.
bool IsOnlyPacked(Value weight) {
  return weight.uses().All([](Use use) { return use.operand == 1 && IsUngroupedLayer(*use.user); });
}

std::pair<DotAxes, DotAxes> AxesOfProduct(const Node& node, const TensorArgs& args) {
  if (node.Is(ops::kFullyConnected)) return {{{}, {args[0].rank() - 1}}, {{}, {1}}};
  if (node.Is(ops::kDotGeneral)) {
    return {{args[kLhsBatch], args[kLhsContract]}, {args[kRhsBatch], args[kRhsContract]}};
  }
  const auto axes = [](int64_t rank, bool contracts_last) {
    return DotAxes{Range(rank - 2), {contracts_last ? rank - 1 : rank - 2}};
  };
  return {axes(args[0].rank(), !args[kAdjointLhs]), axes(args[1].rank(), args[kAdjointRhs])};
}

std::optional<UnaryFunction> UnaryFunctionOf(const Node& node) {
  using enum UnaryFunction;
  if (node.Is(ops::kGelu)) return node[kApproximate] ? kTanhGelu : kGelu;
  static const std::map<const Op*, UnaryFunction> functions = {{&ops::kExp, kExp},
                                                               {&ops::kLogistic, kLogistic},
                                                               {&ops::kTanh, kTanh},
                                                               {&ops::kErf, kErf},
                                                               {&ops::kHardSwish, kHardSwish}};
  const auto found = functions.find(&node.op());
  return found == functions.end() ? std::nullopt : std::optional(found->second);
}

std::optional<BinaryFunction> BinaryFunctionOf(const Node& node) {
  using enum BinaryFunction;
  static const std::map<const Op*, BinaryFunction> functions = {
      {&ops::kAdd, kAdd},
      {&ops::kSub, kSub},
      {&ops::kMul, kMul},
      {&ops::kDiv, kDiv},
      {&ops::kMax, kMax},
      {&ops::kMin, kMin},
      {&ops::kSquaredDifference, kSquaredDifference}};
  const auto found = functions.find(&node.op());
  return found == functions.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Tensor> MapElements(const VectorKernels& kernels, const Node& node,
                                  const TensorArgs& args) {
  if (const std::optional<BinaryFunction> function = BinaryFunctionOf(node)) {
    return CombineElements(kernels, *function, args[0], args[1], args.sizes);
  }
  const int64_t count = args[0].count();
  const auto map = [&](const auto& kernel) {
    return NewFloats(args.sizes, [&](float* out) { kernel(Floats(args[0]).data(), out); });
  };
  if (const std::optional<UnaryFunction> function = UnaryFunctionOf(node)) {
    return map([&](const float* x, float* out) { kernels.unary(*function, x, count, out); });
  }
  if (node.Is(ops::kClamp)) {
    // Through a tensor, since a bound beyond the range of f32 has no defined cast.
    const List<float> bounds =
        Tensor::Of<double>(DType::kF32, {2}, {args[kLower], args[kUpper]}).values<float>();
    return map(
        [&](const float* x, float* out) { kernels.clamp(x, count, bounds[0], bounds[1], out); });
  }
  if (!node.Is(ops::kFakeQuant) || args[kTiesUp] || args[1].count() != 1 || args[2].count() != 1) {
    return std::nullopt;
  }
  const float zero = args[2].values<float>()[0];
  const Steps steps{args[1].values<float>()[0], static_cast<float>(args[kLowestLevel]) - zero,
                    static_cast<float>(args[kHighestLevel]) - zero};
  return map([&](const float* x, float* out) { kernels.round(x, count, steps, out); });
}

std::optional<Tensor> ReduceElements(const VectorKernels& kernels, const Node& node,
                                     const TensorArgs& args) {
  const Tensor& x = args[0];
  if (node.Is(ops::kSoftmax) && args[kAxis] == x.rank() - 1) return SoftmaxOfRows(kernels, x);
  if (node.Is(ops::kSum) || node.Is(ops::kMean)) {
    const Ints& axes = args[kAxes];
    if (axes.empty() || axes.back() - axes[0] >= axes.size() ||
        ElementCount(x.sizes().Pick(axes)) > kLongestSum) {
      return std::nullopt;
    }
    return SumAxes(kernels, x, axes[0], axes.back() + 1, args.sizes, node.Is(ops::kMean));
  }
  if ((!node.Is(ops::kMaxPool) && !node.Is(ops::kAvgPool)) || x.rank() < 3) return std::nullopt;
  const Window window =
      MakeWindow(args[kWindow], args[kStrides], Ints(x.rank(), 1), args[kLow], args[kHigh]);
  if (!window[0].is_trivial() || !window.back().is_trivial()) return std::nullopt;
  return Pool(kernels, x, window.Sub(1, x.rank() - 1), args.sizes, node.Is(ops::kAvgPool));
}

// A dense layer has a range for each row of its input, and a convolution one for each image.
Tensor AsHybridKernelReads(const VectorKernels& kernels, const Node& node, const Tensor& x) {
  const bool is_by_row = node.Is(ops::kFullyConnected);
  if (x.count() == 0) return x;
  return RoundRunsToBytes(kernels, x, is_by_row ? x.sizes().back() : x.count() / x.sizes()[0]);
}

}  // namespace

Executor::Prepared& Executor::PreparedFor(Value weight, const Ints& layout) {
  const List<Tensor> parts = PartsOf(weight);
  // Each clone of a graph may have scalars of its own.
  const auto is_same = [](const Tensor& a, const Tensor& b) {
    return a.IsSameView(b) || (a.rank() == 0 && b.rank() == 0 && a.Splat() == b.Splat());
  };
  const std::lock_guard lock(mutex_);
  for (auto [entry, end] = prepared_.equal_range(parts[0].ViewHash()); entry != end; ++entry) {
    Prepared& each = entry->second;
    if (each.layout == layout && std::ranges::equal(each.parts, parts, is_same)) return each;
  }
  Prepared& added =
      prepared_.emplace(std::piecewise_construct, std::tuple(parts[0].ViewHash()), std::tuple())
          ->second;
  added.parts = parts;
  added.layout = layout;
  return added;
}

const Tensor& Executor::FloatsOf(Value weight) {
  Prepared& entry = PreparedFor(weight, {});
  const std::lock_guard lock(entry.mutex);
  if (!entry.floats) {
    entry.floats =
        entry.parts.size() > 1 ? Dequantized(kernels_, entry.parts) : Aligned(entry.parts[0]);
  }
  return *entry.floats;
}

const Panels& Executor::PanelsOf(Value weight, const Ints& order, const Ints& sizes) {
  Prepared& entry = PreparedFor(weight, order + sizes);
  const std::lock_guard lock(entry.mutex);
  if (entry.panels) return *entry.panels;
  const List<Tensor>& parts = entry.parts;
  const bool has_row_per_column = order[0] == 0 && sizes[0] == 1 && sizes[1] == parts[0].sizes()[0];
  const List<float> scales = has_row_per_column ? RowScalesOf(parts) : List<float>();
  const Tensor whole = parts.size() > 1 && scales.empty() ? Dequantized(kernels_, parts) : parts[0];
  return entry.panels.emplace(kernels_, whole.Transposed(order).Reshaped(sizes), scales);
}

Tensor Executor::RunConvolution(const Node& node, const TensorArgs& args) {
  const Ints& kernel = args[1].sizes();
  const int64_t groups = args[0].sizes().back() / kernel.back();
  const Window window = MakeWindow(kernel.Sub(1, kernel.size() - 1), args[kStrides],
                                   args[kDilations], args[kLow], args[kHigh]);
  const Patches patches(args[0], window, args.sizes, 0);
  const List<float> bias = args[2].values<float>();
  const Ints matrices = {groups, kernel[0] / groups, args[1].count() / kernel[0]};
  if (groups > 1 && kernel.back() == 1 && kernel[0] == groups) {
    const Floats by_tap(args[1].Reshaped(matrices).Transposed({2, 1, 0}));
    return NewFloats(args.sizes, [&](float* out) {
      kernels_.depthwise(patches.rows(), by_tap.data(), bias.data(), out);
    });
  }
  if (IsWeight(node.operand(1))) {
    return Convolve(patches, PanelsOf(node.operand(1), Range(kernel.size()), matrices), bias,
                    args.sizes);
  }
  return Convolve(patches, Panels(kernels_, args[1].Reshaped(matrices)), bias, args.sizes);
}

Tensor Executor::RunProduct(const Node& node, const TensorArgs& args) {
  const auto [left, right] = AxesOfProduct(node, args);
  const Ints batch = args.sizes.Sub(0, std::max(left.batch.size(), right.batch.size()));
  const auto order_of = [](const Tensor& x, const DotAxes& axes) {
    return axes.batch + axes.Free(x.rank()) + axes.contract;
  };
  const auto as_matrices = [&](const Tensor& x, const DotAxes& axes) {
    const Ints free = x.sizes().Pick(axes.Free(x.rank()));
    const Ints depth = x.sizes().Pick(axes.contract);
    return x.Transposed(order_of(x, axes))
        .Broadcast(batch + free + depth)
        .Reshaped({ElementCount(batch), ElementCount(free), ElementCount(depth)});
  };
  const Tensor lhs = as_matrices(args[0], left);
  const Tensor rhs = as_matrices(args[1], right);
  const List<float> bias = node.Is(ops::kFullyConnected) ? args[2].values<float>() : List<float>();
  if (IsWeight(node.operand(1)) && rhs.count() == args[1].count()) {
    return MultiplyBatch(lhs, PanelsOf(node.operand(1), order_of(args[1], right), rhs.sizes()),
                         bias, args.sizes);
  }
  return MultiplyBatch(lhs, Panels(kernels_, rhs), bias, args.sizes);
}

std::optional<Tensor> Executor::RunVectorized(const Node& node, const TensorArgs& args) {
  if (node.Is(ops::kConv)) return RunConvolution(node, args);
  if (node.Is(ops::kFullyConnected) || node.Is(ops::kBatchMatMul) || node.Is(ops::kDotGeneral)) {
    return RunProduct(node, args);
  }
  return (node.op().Has(kElementwise) ? MapElements : ReduceElements)(kernels_, node, args);
}

List<Tensor> Executor::RunNode(const Node& node, const List<Tensor>& operands,
                               const SizeOf& size_of) {
  const bool is_float = node.type().dtype == DType::kF32;
  if (is_float && IsWeight(node.result())) {
    // The layers find their panels by the weight's node, and need nothing but its shape.
    if (IsOnlyPacked(node.result())) return {Tensor::Filled(DType::kF32, Sizes(node.shape()), 0)};
    // A gather would spell out the whole of a table that is a view, each time.
    const bool is_table =
        node.result().uses().Any([](Use use) { return use.user->Is(ops::kGather); });
    if (node.Is(ops::kDequantize) || (is_table && !node[kValue].is_plain())) {
      return {FloatsOf(node.result())};
    }
  }
  const Attrs attrs = node.attrs().Substitute(size_of);
  const auto has_elements = [](const Tensor& x) { return x.count() > 0; };
  if (is_float && !operands.empty() && operands[0].dtype() == DType::kF32 &&
      !node.op().Has(kSizedByValues) && !node.op().Has(kMovesData) && operands.All(has_elements)) {
    const Ints sizes =
        Sizes(node.op().Infer(operands.Map(std::mem_fn(&Tensor::type)), attrs)[0].shape);
    const TensorArgs args{{operands, attrs}, DType::kF32, sizes, size_of};
    std::optional<Tensor> result =
        ElementCount(sizes) > 0 ? RunVectorized(node, args) : std::nullopt;
    if (result) return {std::move(*result)};
  }
  return node.op().Evaluate(operands, attrs, size_of);
}

NodeRunner Executor::Runner(const Observer& observe, const IsHybrid& is_hybrid) {
  return [=, this](const Node& node, const List<Tensor>& operands, const SizeOf& size_of) {
    if (node.Is(ops::kIf) || node.Is(ops::kWhile)) {
      const NodeRunner inside = Runner(observe, is_hybrid);
      return RunControlFlow(node.op(), {operands, node.attrs()},
                            [&](const Graph& subgraph, const List<Tensor>& inputs) {
                              return Evaluate(subgraph, inputs, observe, inside, size_of);
                            });
    }
    if (!is_hybrid || !is_hybrid(node)) return RunNode(node, operands, size_of);
    return RunNode(node, operands.With(0, AsHybridKernelReads(kernels_, node, operands[0])),
                   size_of);
  };
}

List<Tensor> Executor::Run(const Graph& graph, const List<Tensor>& inputs, const Observer& observe,
                           const IsHybrid& is_hybrid) {
  return Evaluate(graph, inputs, observe, Runner(observe, is_hybrid));
}

}  // namespace liteconv
