// Slices, alone, with the reshape that drops their unit axes, or with the siblings that together
// cut a tensor into parts.
#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "converter/tflite/select/select.h"
#include "converter/tflite/uses.h"
#include "ir/ops/movement.h"
#include "ir/types/axes.h"
#include "passes/kernels/support.h"
#include "passes/kernels/table.h"
#include "passes/match.h"

namespace liteconv::tflite {
namespace {

struct Parts {
  int64_t axis;
  Values slices;
};

// The one axis along which a slice takes a fixed run.
std::optional<int64_t> CutAxis(const Node& node) {
  if (!node.Is(ops::kSlice) || !node[kStrides].AllAre(1)) return std::nullopt;
  const Value x = node.operand(0);
  const Ints axes = Range(x.rank()).Filter([&](int64_t i) { return x.dim(i) != node.shape()[i]; });
  if (axes.size() != 1 ||
      !IsStatic({x.dim(axes[0]), node.shape()[axes[0]], node[kBegin][axes[0]]})) {
    return std::nullopt;
  }
  return axes[0];
}

// The slices along `axis`, if they cover `x` exactly.
std::optional<Parts> FindParts(Value x, int64_t axis) {
  Parts parts{axis};
  for (const Use use : x.uses()) {
    if (CutAxis(*use.user) == axis) parts.slices.push_back(use.user->result());
  }
  const auto begin = [&](Value part) { return part.node()[kBegin][parts.axis].size(); };
  std::ranges::stable_sort(parts.slices, [&](Value a, Value b) { return begin(a) < begin(b); });
  int64_t end = 0;
  for (const Value part : parts.slices) {
    if (begin(part) != end) return std::nullopt;
    end += part.dim(axis).size();
  }
  return x.dim(axis) == end ? std::optional(parts) : std::nullopt;
}

// See Surroundings::results_meet_again. The GPU drops some reshapes, so they keep nothing apart.
bool MeetAgain(const Values& results) {
  const absl::flat_hash_set<Value> later(results.begin() + 1, results.end());
  const auto is_later_result = [&](Value operand) {
    const Node* reshape = operand.DefinedBy(ops::kReshape);
    return later.contains(operand) || (reshape != nullptr && later.contains(reshape->operand(0)));
  };
  const Node* user = OnlyUser(results[0]);
  if (user != nullptr && user->Is(ops::kReshape)) user = OnlyUser(user->result());
  if (user != nullptr && user->Is(ops::kConcat)) return user->operands().Any(is_later_result);
  while (user != nullptr && (user->op().Has(kElementwise) || user->Is(ops::kReshape))) {
    if (user->operands().Any(is_later_result)) return true;
    user = OnlyUser(user->result());
  }
  return false;
}

bool IsAvoided(const Kernel& kernel, const Platform& platform) {
  KernelUse use = UseOf(kernel);
  use.around.results_meet_again = MeetAgain(kernel.outputs);
  return SelectionAvoids(platform, SpecOf(kernel.code), use);
}

std::optional<Kernel> SelectUnpack(const Parts& parts, const Platform& platform) {
  const Value x = parts.slices[0].node().operand(0);
  Kernel kernel = MakeKernel(
      Builtin::UNPACK, {x}, {},
      fb::UnpackOptionsT{.num = Narrow(parts.slices.size()), .axis = Narrow(parts.axis)});
  kernel.outputs = parts.slices.Map([&](Value part) {
    const Node* user = OnlyUser(part);
    const bool is_squeezed = user != nullptr && user->Is(ops::kReshape) &&
                             part.dim(parts.axis) == 1 &&
                             user->shape() == x.shape().Removing(parts.axis);
    return is_squeezed ? user->result() : Value();
  });
  const KernelSpec& spec = SpecOf(Builtin::UNPACK);
  if (kernel.outputs.Contains(Value()) || !Covers(Builtin::UNPACK, x, platform) ||
      HasGapFor(kCpuRuntime, spec, UseOf(kernel)) || IsAvoided(kernel, platform)) {
    return std::nullopt;
  }
  return kernel;
}

std::optional<Kernel> SelectSplit(const Parts& parts, const Platform& platform) {
  const Node& first = parts.slices[0].node();
  const Value x = first.operand(0);
  const Dims sizes = parts.slices.Map([&](Value part) { return part.dim(parts.axis); });
  const int32_t count = Narrow(sizes.size());
  const bool is_even = sizes.AllAre(sizes[0]);
  const KernelSpec& spec = SpecOf(is_even ? Builtin::SPLIT : Builtin::SPLIT_V);
  // XNNPACK takes any number of slices, so as few parts as it would split stay slices if it lacks
  // the builtin.
  const bool slices_are_faster =
      Lacks(kXnnpack, spec) && count <= SpecOf(Builtin::SPLIT).xnnpack.most_results;
  if (!Covers(CodeOf(spec), x, platform) || slices_are_faster) return std::nullopt;
  const Value axis = IndexScalar(first, parts.axis);
  Kernel kernel =
      is_even ? MakeKernel(Builtin::SPLIT, {axis, x}, {}, fb::SplitOptionsT{.num_splits = count})
              : MakeKernel(Builtin::SPLIT_V, {x, IndexVector(first, sizes), axis}, {},
                           fb::SplitVOptionsT{.num_splits = count});
  kernel.outputs = parts.slices;
  if (IsAvoided(kernel, platform)) return std::nullopt;
  return kernel;
}

// The kernel that gives the slice together with its siblings. Null if there is none.
const Kernel* SelectCut(const Node& slice, const Platform& platform, Cuts& cuts) {
  const std::optional<int64_t> axis = CutAxis(slice);
  if (!axis) return nullptr;
  const auto [entry, is_new] = cuts.try_emplace({slice.operand(0), *axis});
  std::optional<Kernel>& kernel = entry->second;
  if (const std::optional<Parts> parts =
          is_new ? FindParts(slice.operand(0), *axis) : std::nullopt) {
    kernel = SelectUnpack(*parts, platform);
    if (!kernel) kernel = SelectSplit(*parts, platform);
  }
  return kernel ? &*kernel : nullptr;
}

// A dynamic bound would have to be computed at run time. Most can be written as a negative index,
// which counts from the end, or as a bit of the end mask.
Kernel SelectStridedSlice(const Node& slice, Value result, int32_t shrink_mask) {
  const Value x = slice.operand(0);
  fb::StridedSliceOptionsT options{.shrink_axis_mask = shrink_mask};
  Dims begins;
  Dims ends;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Dim size = x.dim(axis);
    const Dim begin = slice[kBegin][axis];
    const int64_t stride = slice[kStrides][axis];
    const auto from_either_end = [&](Dim index) {
      return !index.is_static() && (index - size).is_static() && IsNegative(index - size)
                 ? index - size
                 : index;
    };
    begins.push_back(from_either_end(begin));
    ends.push_back(from_either_end(begin + (slice.shape()[axis] - 1) * stride + 1));
    if (!ends.back().is_static() && slice.shape()[axis] == CeilDiv(size - begin, stride)) {
      options.end_mask |= 1 << axis;
      ends.back() = 0;
    } else if (!ends.back().is_static() && ends.back().lowest() < 0) {
      ends.back() = Max(ends.back(), 0);
    }
  }
  return MakeKernel(Builtin::STRIDED_SLICE,
                    {x, IndexVector(slice, begins), IndexVector(slice, ends),
                     IndexVector(slice, slice[kStrides])},
                    result, options);
}

// The unit axes of `from` whose removal gives `to`, as bits.
std::optional<int32_t> ShrinkMask(const Dims& from, const Dims& to) {
  int32_t mask = 0;
  int64_t kept = 0;
  for (int64_t axis = 0; axis < from.size(); ++axis) {
    if (kept < to.size() && from[axis] == to[kept]) {
      ++kept;
    } else if (from[axis] == 1) {
      mask |= 1 << axis;
    } else {
      return std::nullopt;
    }
  }
  return kept == to.size() ? std::optional(mask) : std::nullopt;
}

}  // namespace

std::optional<Kernel> SelectSlicing(const Node& node, const Platform& platform, Cuts& cuts) {
  const Node* slice = node.Is(ops::kReshape) ? SoleUseOf(node.operand(0), ops::kSlice) : &node;
  if (slice == nullptr || !slice->Is(ops::kSlice)) return std::nullopt;
  const Kernel* cut = SelectCut(*slice, platform, cuts);
  // UNPACK gives the results of the reshapes, and SPLIT those of the slices.
  if (cut != nullptr && (cut->code == Builtin::UNPACK) == (slice != &node)) return *cut;
  if (slice != &node) {
    const std::optional<int32_t> mask = ShrinkMask(slice->shape(), node.shape());
    const KernelSpec& strided = SpecOf(Builtin::STRIDED_SLICE);
    const bool may_shrink = Covers(Builtin::STRIDED_SLICE, node.result(), platform) &&
                            !Lacks(RuntimeOf(platform.target), strided, when::kShrinksAxes);
    if (cut != nullptr || !mask || !may_shrink) return std::nullopt;
    return SelectStridedSlice(*slice, node.result(), *mask);
  }
  if (CodeOf(*KernelFor(node)) == Builtin::STRIDED_SLICE) {
    return SelectStridedSlice(node, node.result(), 0);
  }
  return MakeKernel(
      Builtin::SLICE,
      {node.operand(0), IndexVector(node, node[kBegin]), IndexVector(node, node.shape())},
      node.result());
}

}  // namespace liteconv::tflite
