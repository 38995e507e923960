// A size that depends on values may be 0, as when a detector finds nothing. XNNPACK's layers then
// fail, or leave their result's shape undefined, and some builtin kernels crash.
#include "ir/ops/convolution.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "ir/ops/resize.h"
#include "ir/types/axes.h"
#include "passes/legalize/legalize.h"

namespace liteconv {
namespace {

Dim AtLeastOne(Dim size) {
  const bool depends_on_values = size.symbols().Any([](Dim each) { return each.lowest() == 0; });
  return depends_on_values && size.lowest() <= 0 ? Max(size, 1) : size;
}

List<const Op*> ImageOps() {
  using namespace ops;  // NOLINT(google-build-using-namespace)
  return {&kConv, &kConvTranspose, &kMaxPool, &kAvgPool, &kResizeLinear, &kResizeNearest};
}

// layer(x) -> slice(layer(pad(x))), which adds a row of zeros only where there is none
Rewrite FillEmptyOperands(const Node& layer) {
  const bool is_image = ImageOps().Contains(&layer.op());
  // An image's height and width are only guarded on request, or every layer of a vocoder would pay
  // for two copies.
  const auto filled_shape = [&](const Dims& shape) {
    return Range(shape.size()).Map([&](int64_t axis) {
      const bool is_guarded = !is_image || axis == 0 || axis + 1 == shape.size() ||
                              shape[axis].depends_on_possibly_zero_input();
      return is_guarded ? AtLeastOne(shape[axis]) : shape[axis];
    });
  };
  const Values filled = layer.operands().Map([&](Value x) {
    const Dims shape = filled_shape(x.shape());
    const Dims extra = Range(x.rank()).Map([&](int64_t axis) { return shape[axis] - x.dim(axis); });
    return extra.AllAre(0) ? x : Pad(x, Dims(x.rank(), 0), extra);
  });
  if (filled == layer.operands()) return Decline("no operand can be empty");
  const bool is_resize = layer.Is(ops::kResizeLinear) || layer.Is(ops::kResizeNearest);
  const Attrs attrs =
      is_resize ? layer.attrs().With({kShape(filled_shape(layer.shape()))}) : layer.attrs();
  return Slice(Build(layer.op(), filled, attrs), Dims(layer.type().rank(), 0), layer.shape());
}

// A broadcasting kernel merges the last axes that both operands share. If those have no elements,
// it reads and writes one all the same.
Rewrite FillEmptyBroadcast(const Node& node) {
  const int64_t rank = node.type().rank();
  const Dims a = ExtendToRank(node.operand(0).shape(), rank);
  const Dims b = ExtendToRank(node.operand(1).shape(), rank);
  for (int64_t axis = rank - 1; a != b && axis >= 0 && MayEqual(a[axis], b[axis]); --axis) {
    const bool share_it = !a[axis].is_static() && !b[axis].is_static();
    if (share_it && AtLeastOne(a[axis]) != a[axis]) return FillEmptyOperands(node);
  }
  return Decline("it repeats nothing that can be empty");
}

}  // namespace

Rules EmptyRules() {
  return {
      GapRule("fill-empty-operands", FillEmptyOperands),
      GapRule("fill-empty-broadcast", FillEmptyBroadcast),
  };
}

}  // namespace liteconv
