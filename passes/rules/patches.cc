// Swin and YOLOX cut an image into patches with strided slices, which XNNPACK does not take.
#include <algorithm>

#include "ir/ops/movement.h"
#include "ir/types/axes.h"
#include "passes/rules/rules.h"

namespace liteconv {
namespace {

// source[begin::strides]
struct Phase {
  Value source;
  Dims begin, strides;
};

// Exporters slice one axis at a time.
Phase AsPhase(Value part) {
  Phase phase{part, Dims(part.rank(), 0), Dims(part.rank(), 1)};
  for (int64_t step = 0; step < part.rank(); ++step) {
    const Node* slice = phase.source.DefinedBy(ops::kSlice);
    if (slice == nullptr || (*slice)[kStrides].AllAre(1)) break;
    for (int64_t axis = 0; axis < part.rank(); ++axis) {
      phase.begin[axis] = (*slice)[kBegin][axis] + phase.begin[axis] * (*slice)[kStrides][axis];
      phase.strides[axis] = phase.strides[axis] * (*slice)[kStrides][axis];
    }
    phase.source = slice->operand(0);
  }
  return phase;
}

// The strided axes, as the digits of a counter that runs through all phases once. Empty if none do.
Ints CountingAxes(const List<Phase>& phases) {
  const Phase& first = phases[0];
  const auto first_change = [&](int64_t axis) {
    return std::ranges::find_if(phases, [&](const Phase& each) { return each.begin[axis] != 0; });
  };
  Ints axes = Range(first.source.rank()).Filter([&](int64_t i) { return first.strides[i] != 1; });
  std::ranges::stable_sort(axes, std::greater(), first_change);
  if (Product(first.strides) != phases.size()) return {};
  Ints digits(axes.size(), 0);
  for (const Phase& phase : phases) {
    Dims begin(first.source.rank(), 0);
    for (int64_t i = 0; i < axes.size(); ++i) begin[axes[i]] = digits[i];
    if (phase.source != first.source || phase.strides != first.strides || phase.begin != begin)
      return {};
    NextIndex(digits, Sizes(first.strides.Pick(axes)));
  }
  return axes;
}

// concat(x[0::2, 0::2], x[1::2, 0::2], x[0::2, 1::2], x[1::2, 1::2]) -> transpose(x), reshaped
Rewrite PatchesAsTranspose(const Node& concat) {
  const List<Phase> phases = concat.operands().Map(AsPhase);
  const Ints counting = CountingAxes(phases);
  const Value x = phases[0].source;
  const Dims& strides = phases[0].strides;
  const auto covers = [&](Value part) {
    return Range(x.rank()).All([&](int64_t i) { return part.dim(i) * strides[i] == x.dim(i); });
  };
  if (counting.empty() || !concat.operands().All(covers)) {
    return Decline("its parts are not all phases of one tensor, in order");
  }
  if (!concat.operands().All([](Value part) { return part.HasOneUse(); }))
    return Decline("a part has other users");

  // A strided axis splits into a position and then a phase.
  Dims split;
  Ints positions;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    positions.push_back(split.size());
    split.push_back(concat.operand(0).dim(axis));
    if (strides[axis] != 1) split.push_back(strides[axis]);
  }
  const Ints perm = positions.Sub(0, concat[kAxis]) + counting.Map([&](int64_t axis) {
    return positions[axis] + 1;
  }) + positions.Sub(concat[kAxis]);
  return Reshape(Transpose(Reshape(x, split), perm), concat.shape());
}

}  // namespace

Rules PatchRules() { return {{"patches-as-transpose", {&ops::kConcat}, PatchesAsTranspose}}; }

}  // namespace liteconv
