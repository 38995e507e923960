// Slices, concatenations, pads and gathers that merge or cancel.
#include "ir/ops/movement.h"

#include <algorithm>

#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/types/axes.h"
#include "passes/kernels/table.h"
#include "passes/match.h"
#include "passes/rules/rules.h"

namespace liteconv {
namespace {

Rewrite MergeSlices(const Node& outer) {
  const Node* inner = SoleUseOf(outer.operand(0), ops::kSlice);
  if (inner == nullptr) return Decline("the operand is not a slice for this one alone");
  Dims begin = (*inner)[kBegin];
  Ints strides = (*inner)[kStrides];
  for (int64_t axis = 0; axis < begin.size(); ++axis) {
    begin[axis] = begin[axis] + outer[kBegin][axis] * strides[axis];
    strides[axis] = (Dim(strides[axis]) * outer[kStrides][axis]).size();
  }
  return Slice(inner->operand(0), begin, outer.shape(), strides);
}

// Whether the slice stays within [begin, begin + size) along `axis`.
bool StaysWithin(const Node& slice, int64_t axis, Dim begin, Dim size) {
  const Dim first = slice[kBegin][axis];
  const Dim last = first + (slice.shape()[axis] - 1) * slice[kStrides][axis];
  return IsLess(first, begin) == false && IsLess(last, begin + size) == true;
}

// Among more parts than this, no more slices than this search for theirs.
constexpr int64_t kMostPartsSearched = 64;

bool IsTooWideToSearch(const Node& concat) {
  return std::min(concat.operands().size(), concat.result().uses().size()) > kMostPartsSearched;
}

// concat(a, b, c, d) -> concat(concat(a, b), concat(c, d)), where each use is a slice of one part.
// The slices then find their parts in a few steps, and no concatenation remains.
Rewrite GroupSlicedParts(const Node& concat) {
  const int64_t axis = concat[kAxis];
  if (!IsTooWideToSearch(concat) || !concat.shape()[axis].is_static()) {
    return Decline("it is not very many fixed parts with very many uses");
  }
  const Values& parts = concat.operands();
  Ints begins = {0};
  for (const Value part : parts) begins.push_back(begins.back() + part.dim(axis).size());
  const auto takes_one_part = [&](Use use) {
    const Node& slice = *use.user;
    if (!slice.Is(ops::kSlice) || !slice[kBegin][axis].is_static()) return false;
    const auto end = std::upper_bound(begins.begin(), begins.end(), slice[kBegin][axis].size());
    return end != begins.begin() && end != begins.end() &&
           StaysWithin(slice, axis, end[-1], end[0] - end[-1]);
  };
  if (!concat.result().uses().All(takes_one_part)) return Decline("a use reads several parts");
  Values groups;
  for (int64_t first = 0; first < parts.size(); first += kMostPartsSearched) {
    groups.push_back(
        Concat(parts.Sub(first, std::min(first + kMostPartsSearched, parts.size())), axis));
  }
  return Concat(groups, axis);
}

// slice(concat(a, b)) -> slice(b), where it takes from b alone
Rewrite SliceOnePart(const Node& slice) {
  const Node* concat = slice.operand(0).DefinedBy(ops::kConcat);
  if (concat == nullptr) return Decline("the operand is not a concatenation");
  if (IsTooWideToSearch(*concat)) return Decline("very many slices would search very many parts");
  const int64_t axis = (*concat)[kAxis];
  Dim offset = 0;
  for (const Value part : concat->operands()) {
    if (StaysWithin(slice, axis, offset, part.dim(axis))) {
      return Rebuild(slice, {part},
                     {kBegin(slice[kBegin].With(axis, slice[kBegin][axis] - offset))});
    }
    offset = offset + part.dim(axis);
  }
  return Decline("the slice spans several parts");
}

// slice(pad(x)) -> slice(x), where it takes no padding
Rewrite SliceInsidePadding(const Node& slice) {
  const Node* pad = slice.operand(0).DefinedBy(ops::kPad);
  if (pad == nullptr) return Decline("the operand is not padded");
  const Value x = pad->operand(0);
  Dims begin = slice[kBegin];
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (!StaysWithin(slice, axis, (*pad)[kLow][axis], x.dim(axis)))
      return Decline("it takes padding");
    begin[axis] = begin[axis] - (*pad)[kLow][axis];
  }
  return Rebuild(slice, {x}, {kBegin(begin)});
}

// The slice that `a` and `b` make together, if `b` continues `a` along `axis`.
Value JoinSlices(Value a, Value b, int64_t axis) {
  const Node* first = a.DefinedBy(ops::kSlice);
  const Node* second = b.DefinedBy(ops::kSlice);
  if (first == nullptr || second == nullptr || first->operand(0) != second->operand(0)) return {};
  const Dims& begin = (*first)[kBegin];
  const Ints& strides = (*first)[kStrides];
  if (strides != (*second)[kStrides] ||
      (*second)[kBegin] != begin.With(axis, begin[axis] + a.dim(axis) * strides[axis])) {
    return {};
  }
  return Slice(first->operand(0), begin, a.shape().With(axis, a.dim(axis) + b.dim(axis)), strides);
}

// Drops empty parts, joins neighbouring slices, and takes in the parts of inner concatenations.
Rewrite SimplifyConcat(const Node& concat) {
  const int64_t axis = concat[kAxis];
  Values parts;
  int64_t count = concat.operands().size();
  for (const Value part : concat.operands()) {
    const Node* inner = SoleUseOf(part, ops::kConcat);
    if (part.dim(axis) == 0) continue;
    if (inner != nullptr && (*inner)[kAxis] == axis &&
        count + inner->operands().size() - 1 <= KernelFor(concat)->xnnpack.most_operands) {
      count += inner->operands().size() - 1;
      parts += inner->operands();
    } else if (const Value joined =
                   parts.empty() ? Value() : JoinSlices(parts.back(), part, axis)) {
      parts.back() = joined;
    } else {
      parts.push_back(part);
    }
  }
  if (parts.empty() || parts == concat.operands()) return Decline("every part is needed");
  return Concat(parts, axis);
}

Rewrite MergePads(const Node& outer) {
  const Node* inner = SoleUseOf(outer.operand(0), ops::kPad);
  if (inner == nullptr || inner->operand(1) != outer.operand(1)) {
    return Decline("the operand is not padded with the same value");
  }
  const auto total = [&](const Key<Dims>& side) {
    return Range(outer.type().rank()).Map([&](int64_t i) {
      return outer[side][i] + (*inner)[side][i];
    });
  };
  return Rebuild(outer, inner->operands(), {kLow(total(kLow)), kHigh(total(kHigh))});
}

// gather(x, [2, 4, 6]) -> slice(x)
Rewrite GatherAsSlice(const Node& gather) {
  const Value x = gather.operand(0);
  const int64_t axis = gather[kAxis];
  const std::optional<Dims> indices = KnownDims(gather.operand(1));
  if (!indices || indices->empty() || gather[kBatchDims] != 0) return Decline("unknown indices");
  const Dim first = (*indices)[0];
  const Dim step = indices->size() > 1 ? (*indices)[1] - first : 1;
  const bool is_range =
      Range(indices->size()).All([&](int64_t i) { return (*indices)[i] == first + step * i; });
  if (!is_range || !step.is_static() || step.size() < 1) return Decline("uneven indices");
  return Reshape(SliceAxis(x, axis, first, indices->size(), step.size()), gather.shape());
}

// Moving copies of one value about gives copies of that value.
Rewrite KeepSplat(const Node& node) {
  const std::optional<double> value = SplatOf(node.operand(0));
  const bool is_uniform = value && IsFloat(node.type().dtype) &&
                          node.operands().All([&](Value each) { return SplatOf(each) == value; });
  if (!is_uniform) return Decline("the operands are not all one value");
  return Filled(node.graph(), node.type(), *value);
}

}  // namespace

Rules MovementRules() {
  return IndexRules() + Rules{
                            {"merge-slices", {&ops::kSlice}, MergeSlices},
                            {"slice-one-part", {&ops::kSlice}, SliceOnePart},
                            {"slice-inside-padding", {&ops::kSlice}, SliceInsidePadding},
                            {"group-sliced-parts", {&ops::kConcat}, GroupSlicedParts},
                            {"simplify-concat", {&ops::kConcat}, SimplifyConcat},
                            {"merge-pads", {&ops::kPad}, MergePads},
                            {"gather-as-slice", {&ops::kGather}, GatherAsSlice},
                            {"keep-splat", {&ops::kTile, &ops::kConcat, &ops::kPad}, KeepSplat},
                        };
}

}  // namespace liteconv
