// Slice and Split, whose bounds may depend on values.
#include "converter/onnx/ops/op_table.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv::onnx {
namespace {

// scale * counter + offset.
struct Linear {
  Dim scale = 1;
  Dim offset = 0;
};

std::optional<Linear> InTermsOf(Value counter, Value x) {
  Linear linear;
  while (x != counter) {
    const Node& node = x.node();
    if (!Holds(x.dtype(), DType::kI32) || !IsInteger(x.dtype()) || Product(x.shape()) != 1)
      return std::nullopt;
    if (node.Is(ops::kReshape) || node.Is(ops::kCast)) {
      x = node.operand(0);
      continue;
    }
    if (!node.Is(ops::kAdd) && !node.Is(ops::kMul)) return std::nullopt;
    const int64_t known_side = KnownDim(node.operand(0)) ? 0 : 1;
    const std::optional<Dim> known = KnownDim(node.operand(known_side));
    if (!known || known->lowest() < 0 || (known->is_static() && known->size() > INT32_MAX))
      return std::nullopt;
    if (node.Is(ops::kAdd)) {
      linear.offset = linear.offset + linear.scale * *known;
    } else {
      linear.scale = linear.scale * *known;
    }
    x = node.operand(1 - known_side);
  }
  return linear;
}

// The size of a slice such as x[i:i+1], if a loop's trip count keeps it within `size`.
std::optional<Dim> WindowSize(const Counter& counter, Value start, Value end, Dim size) {
  const std::optional<Linear> first = InTermsOf(counter.value, start);
  const std::optional<Linear> last = InTermsOf(counter.value, end);
  if (!first || !last || first->scale != last->scale) return std::nullopt;
  const bool is_inside = IsLess(first->offset, last->offset) == true &&
                         IsLess(size, last->scale * (counter.limit - 1) + last->offset) == false;
  return is_inside ? std::optional(last->offset - first->offset) : std::nullopt;
}

Value MovingSlice(Value x, int64_t axis, Value start, Dim size) {
  const Value begin = Pad(Reshape(Cast(start, DType::kI32), {1}), {axis}, {x.rank() - 1 - axis});
  return DynamicSlice(x, begin, x.shape().With(axis, size));
}

// Unlike in Python, a backward slice that starts before the first element includes it.
Value BackwardStart(Value start, Dim size) {
  const std::optional<Dim> known = KnownDim(start);
  if (const std::optional<bool> is_before = known ? IsLess(*known, -size) : std::nullopt) {
    return *is_before ? Scalar(start, 0) : start;
  }
  return Max(start, DimScalar(start.graph(), start.dtype(), -size));
}

Value SliceByBounds(Operation& op) {
  const auto bounds = [&](std::string_view name, int64_t index) {
    const Value value = op.AttributeOrOperand(name, index);
    return Elements(value ? value : op[index]);
  };
  const Values starts = bounds("starts", 1);
  const Values ends = bounds("ends", 2);
  Ints axes = Sizes(op.DimsOf("axes", 3));
  Ints steps = Sizes(op.DimsOf("steps", 4));
  if (axes.empty()) axes = Range(starts.size());
  if (steps.empty()) steps.assign(starts.size(), 1);
  Require(Ints{ends.size(), axes.size(), steps.size()}.AllAre(starts.size()),
          "its starts, ends, axes and steps differ in length");
  Value x = op[0];
  for (int64_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = NormalizeAxis(axes[i], x.rank());
    const Value start = steps[i] < 0 ? BackwardStart(starts[i], x.dim(axis)) : starts[i];
    const std::optional<Dim> size = WindowSize(op.counter(), start, ends[i], x.dim(axis));
    x = size && steps[i] == 1 ? MovingSlice(x, axis, start, *size)
                              : SliceBetween(x, axis, start, ends[i], steps[i]);
  }
  return x;
}

Values SplitAlongAxis(Operation& op) {
  const int64_t axis = op.Axis(op[0].rank(), 0);
  const int64_t count = op.output_count();
  Require(op.Int("num_outputs", count) == count, "num_outputs is not the number of its outputs");
  const Value given = op.AttributeOrOperand("split", 1);
  Dims sizes = given ? AsSizes(given) : Dims();
  if (sizes.empty()) {
    const Dim part = CeilDiv(op[0].dim(axis), count);
    sizes = Dims(count - 1, part) + Dims{op[0].dim(axis) - part * (count - 1)};
  }
  return Split(op[0], axis, sizes);
}

}  // namespace

List<OpRow> SliceOps() {
  return {{"Slice", SliceByBounds, "constant axes and steps"}, {"Split", SplitAlongAxis}};
}

}  // namespace liteconv::onnx
