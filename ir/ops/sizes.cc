#include "ir/ops/sizes.h"

#include "ir/base/limits.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace ops {

const Op kSize({
    .name = "size",
    .keys = {&kSymbol},
    .infer = [](const TypeArgs& args) -> Types {
      const Dims& symbol = args[kSymbol];
      Require(symbol.size() == 1 && symbol[0].is_symbol() && symbol[0].lowest() == 0,
              "size defines one symbol, such as ?n");
      Require(args[0] == Type{DType::kI32, {}}, "a size is an i32 scalar");
      return {args[0]};
    },
    .evaluate = [](const TensorArgs& args) { return args.operands; },
});

const Op kShapeOf({
    .name = "shape_of",
    .infer = [](const TypeArgs& args) -> Types {
      return {{DType::kI32, {args[0].rank()}}};
    },
    .evaluate = [](const TensorArgs& args) -> List<Tensor> {
      return {Tensor::Vector(DType::kI32, args[0].sizes())};
    },
});

}  // namespace ops

namespace {

void Define(Dim symbol, Value scalar) {
  scalar.graph().Add(ops::kSize, {Cast(scalar, DType::kI32)}, {kSymbol({symbol})});
}

// A shape is usually joined from parts, most of which are known.
Value Element(Value tensor, int64_t index) {
  while (true) {
    const Node& node = tensor.node();
    if (node.Is(ops::kReshape) || (node.Is(ops::kCast) && IsInteger(node.operand(0).dtype()) &&
                                   Holds(tensor.dtype(), DType::kI32))) {
      tensor = node.operand(0);
    } else if (node.Is(ops::kConcat) && node[kAxis] == 0 && IsStatic(tensor.shape())) {
      const auto count = [&](int64_t part) { return Product(node.operand(part).shape()).size(); };
      int64_t part = 0;
      while (index >= count(part)) index -= count(part++);
      tensor = node.operand(part);
    } else {
      return Reshape(SliceAxis(Flatten(tensor), 0, index, 1), {});
    }
  }
}

Dim AsSize(Value scalar) {
  if (const std::optional<Dim> known = KnownDim(scalar)) return *known;

  const Dim symbol = scalar.graph().NewSize();
  Define(symbol, scalar);
  return symbol;
}

// An end of a slice as a position from 0 to `size`, counted as if a backward slice began one later.
Value Position(Value end, Dim size, bool is_backward) {
  const Value extent = DimScalar(end.graph(), DType::kI32, size);
  end = Reshape(end, {});
  if (!Holds(DType::kI32, end.dtype())) end = Clamp(end, -INT32_MAX, INT32_MAX);
  end = Min(Cast(end, DType::kI32), extent);
  end = Select(Less(end, Scalar(end, 0)), end + extent, end);
  return Max(is_backward ? Min(end + 1, extent) : end, Scalar(end, 0));
}

}  // namespace

Values Elements(Value tensor) {
  Require(IsInteger(tensor.dtype()), "sizes are ", tensor.dtype(), ", not integers");
  const int64_t count = ElementCount(Sizes(tensor.shape()));
  Require(count <= limits::kUnrolled, "a list of sizes has ", count, " elements");
  return Range(count).Map([&](int64_t i) { return Element(tensor, i); });
}

std::optional<Dim> KnownDim(Value scalar) {
  const std::optional<Dims> known = KnownDims(scalar);
  return known ? std::optional((*known)[0]) : std::nullopt;
}

Dims AsSizes(Value sizes) {
  const std::optional<Dims> known = KnownDims(sizes);
  return known ? *known : Elements(sizes).Map(AsSize);
}

Dim Disguised(Graph& graph, int64_t size) {
  const Dim symbol = graph.NewSize();
  Define(symbol, DimScalar(graph, DType::kI32, size));
  return symbol;
}

Values BuildSized(const Op& op, const Values& operands, const Attrs& attrs, const Types& types,
                  const Dims& fresh) {
  Graph& graph = operands[0].graph();
  Values results = graph.Add(op, operands, attrs.With({kTypes(types)})).results();
  for (const Value result : results) {
    for (int64_t axis = 0; axis < result.rank(); ++axis) {
      const Dim dim = result.dim(axis);
      if (!fresh.Contains(dim) || graph.Binds(dim)) continue;
      Define(dim, Element(Build(ops::kShapeOf, {result}), axis));
    }
  }
  return results;
}

Value WithShortSizes(Value x) {
  constexpr int64_t kMostSymbols = 16;
  // Little follows from a size that depends on values, so little is lost by naming it anew.
  constexpr size_t kLongestComputed = 64;
  const auto is_long = [](Dim size) {
    return !size.is_static() &&
           (size.symbols().size() > kMostSymbols ||
            (ToString(size).size() > kLongestComputed && FreeSizesOf({size}).depend_on_values));
  };
  if (!x.shape().Any(is_long)) return x;
  return Reshape(x, Range(x.rank()).Map([&](int64_t axis) {
    const Dim size = x.dim(axis);
    if (!is_long(size)) return size;
    // The symbol may be 0, so it stands for the excess over what the size is sure to be.
    const int least = size.lowest() > 0 ? 1 : 0;
    return AsSize(Element(Build(ops::kShapeOf, {x}), axis) - least) + least;
  }));
}

Value Chained(const Op& op, const Values& operands) {
  Value result = operands[0];
  for (const Value next : operands.Sub(1)) result = WithShortSizes(Build(op, {result, next}));
  return result;
}

Value ReshapeTo(Value x, Value shape) {
  if (const std::optional<Dims> known = KnownDims(shape)) return ReshapeInferring(x, *known);
  const Values sizes = Elements(shape).Map([](Value size) { return Cast(size, DType::kI32); });
  if (sizes.Any([](Value size) { return KnownDim(size) == Dim(-1); })) {
    return ReshapeInferring(x, sizes.Map(AsSize));
  }
  const Value others = Reduce(ops::kProd, Abs(Stack(sizes, 0)), {0}, false);
  const Value rest = FloorDiv(DimScalar(x.graph(), DType::kI32, Product(x.shape())),
                              Max(others, Scalar(others, 1)));
  return Reshape(x, sizes.Map([&](Value size) {
    return AsSize(KnownDim(size) ? size : Select(Less(size, Scalar(size, 0)), rest, size));
  }));
}

Value SliceBetween(Value x, int64_t axis, Value start, Value stop, int64_t step) {
  const auto known = [](Value end) { return end ? KnownDim(end) : std::nullopt; };
  if ((!start || known(start)) && (!stop || known(stop))) {
    return SliceAsPython(x, axis, known(start), known(stop), step);
  }
  Require(step != 0 && step > INT32_MIN && step < INT32_MAX, "a slice has the step ", step);
  axis = NormalizeAxis(axis, x.rank());
  const Dim size = x.dim(axis);
  const bool is_backward = step < 0;
  const auto position = [&](Value end, Dim fallback) {
    if (!end) return fallback;
    const Dim forward = AsSize(Position(end, size, is_backward));
    return is_backward ? size - forward : forward;
  };
  const Dim begin = position(start, 0);
  const int64_t stride = std::abs(step);
  return SliceAxis(is_backward ? Reverse(x, {axis}) : x, axis, begin,
                   CeilDiv(Max(position(stop, size) - begin, 0), stride), stride);
}

}  // namespace liteconv
