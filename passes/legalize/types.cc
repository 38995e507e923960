// An op whose kernel lacks an element type is computed in a wider one that holds every value.
#include <cmath>

#include "ir/builders/integer_division.h"
#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "ir/ops/reduction.h"
#include "ir/ops/resize.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"
#include "passes/kernels/table.h"
#include "passes/legalize/element_types.h"
#include "passes/legalize/legalize.h"

namespace liteconv {
namespace {

using enum DType;

// In order of preference for widening. An op without a builtin is expanded in f32.
List<DType> KernelTypesOf(const Node& node) {
  const KernelSpec* spec = KernelFor(node);
  if (spec == nullptr) return {kF32};
  return List<KernelType>::From(spec->types).Map([](KernelType type) { return type.dtype; });
}

// Indices that are in range fit 32 bits, which is all that some kernels take. Constant ones are
// narrowed for every kernel, which halves their bytes.
Rewrite NarrowIndices(const Node& node) {
  const int64_t last = node.operands().size() - 1;
  Value indices = node.operand(last);
  const bool is_taken = Contains(KernelFor(node)->index_types, indices.dtype());
  if (indices.dtype() == kI32 || (is_taken && !indices.constant())) {
    return Decline("the kernel takes these indices");
  }
  // An index that is out of range must not wrap around into it.
  if (!Holds(kI32, indices.dtype())) indices = Clamp(indices, INT32_MIN, INT32_MAX);
  return Rebuild(node, node.operands().With(last, Cast(indices, kI32)));
}

// The 64-bit ops that have no kernel, exactly, from those that have one.
Rewrite EmulateInt64(const Node& node) {
  if (ElementType(node) != kI64) return Decline("it is not on i64");
  if (KernelComputes(node, kI64)) return Decline("the kernel takes i64");
  if (node.Is(ops::kIota)) return Cast(Iota(node.graph(), kI32, node.shape()[0]), kI64);
  const Value x = node.operand(0);
  if (node.Is(ops::kAbs)) return Max(x, -x);
  if (node.Is(ops::kSign)) return Clamp(x, -1, 1);
  if (node.Is(ops::kArgMax) || node.Is(ops::kArgMin)) {
    return ArgExtremeByMarks(node, kI32);
  }
  const Value y = node.operand(1);
  if (node.Is(ops::kFloorDiv)) return FloorDivOfInt64(x, y);
  if (node.Is(ops::kDiv)) return TruncatedDivOfInt64(x, y);
  return PowerByBits(x, y);
}

// A nearest-neighbour resize only picks elements, so a gather can do it for the types that the
// kernel lacks and that cannot be widened to f32.
Rewrite ResizeAsGather(const Node& resize) {
  Value x = resize.operand(0);
  if (KernelComputes(resize, x.dtype())) return Decline("the kernel takes this type");
  if (Holds(kF32, x.dtype())) return Decline("f32 holds its elements");
  const ResizeMode mode{resize[kAlignCorners], resize[kHalfPixel]};
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis) == resize.shape()[axis]) continue;
    x = GatherAt(x, NearestSources(x.dim(axis).size(), resize.shape()[axis].size(), mode), axis);
  }
  return x;
}

// DEQUANTIZE only converts f16 to f32, so it cannot apply a scale that was folded into f16 weights.
Rewrite SpellOutScaledHalves(const Node& weight) {
  if (weight.operand(0).dtype() != kF16 || SplatOf(weight.operand(1)) == 1) {
    return Decline("it does not scale halves");
  }
  return SpellOutQuantization(weight);
}

// An input or output in half or double precision has a cast next to it. If a rule has moved a
// transpose or the like past that cast, this does the move in f32 again.
Rewrite MoveAsFloat32(const Node& move) {
  const DType dtype = move.type().dtype;
  if (!IsFloat(dtype) || KernelComputes(move, dtype)) return Decline("the kernel takes it");
  const Value moved = Rebuild(move, move.operands().Map([&](Value x) {
    const Node* cast = x.DefinedBy(ops::kCast);
    if (x.dtype() != dtype) return x;
    return cast != nullptr && cast->operand(0).dtype() == kF32 ? cast->operand(0) : Cast(x, kF32);
  }));
  return Cast(moved, dtype);
}

// cast_f32(cast_t(move(cast_f32(x)))) -> move(cast_f32(x)), for an x of type t
Rewrite DropIdleRounding(const Node& outer) {
  const Node* inner = outer.operand(0).DefinedBy(ops::kCast);
  if (inner == nullptr || outer.type().dtype != kF32 || inner->operand(0).dtype() != kF32 ||
      !IsFloat(inner->type().dtype)) {
    return Decline("it is no round trip from f32");
  }
  const Node* source = &inner->operand(0).node();
  while (source->op().Has(kMovesData) && source->operands().size() == 1)
    source = &source->operand(0).node();
  if (!source->Is(ops::kCast) || source->operand(0).dtype() != inner->type().dtype) {
    return Decline("it may round");
  }
  return inner->operand(0);
}

// These ops have no kernel that could limit their types. The writer stores constants and sizes as
// they are, and a dequantize that DEQUANTIZE cannot do is spelt out after quantization.
bool TakesAnyType(const Node& node) {
  return node.Is(ops::kConstant) || node.Is(ops::kDims) || node.Is(ops::kSize) ||
         node.Is(ops::kDequantize) || !node.attrs().subgraphs().empty();
}

Rewrite Widen(const Node& node) {
  if (TakesAnyType(node)) return Decline("it takes any type");
  const DType dtype = ElementType(node);
  if (KernelComputes(node, dtype)) return Decline("the kernel takes this type");
  const List<DType> supported = KernelTypesOf(node);
  if (supported.Contains(dtype)) return Decline("its expansion takes this type");
  Require(dtype != kString, Code::kNoKernel, "the runtime has no kernel for ", node.op().name,
          " of strings; they can be reshaped, compared, and picked from one tensor");
  // Such a node declares the types of its results, so it cannot be rebuilt on wider operands.
  Require(!node.op().Has(kSizedByValues), Code::kNoKernel, "the runtime has no kernel for ",
          node.op().name, " of ", dtype);
  // A float kernel would round an integer result, so it only serves where there is no other.
  const bool is_exact_in_floats = IsFloat(dtype) || supported.All(IsFloat);
  const List<DType> wider = supported.Filter(
      [&](DType each) { return Holds(each, dtype) && (!IsFloat(each) || is_exact_in_floats); });
  const bool has_emulation = Holds(kI64, dtype) && supported.Contains(kI32);
  Require(!wider.empty() || has_emulation, Code::kNoKernel, "the runtime has no kernel for ",
          node.op().name, " of ", dtype,
          ", nor for a type that holds all its values; cast it to float32 first");
  const DType wide = wider.empty() ? kI64 : wider[0];
  if (node.Is(ops::kIota)) return Cast(Iota(node.graph(), wide, node.shape()[0]), dtype);
  return Rewrite(ComputeIn(node, wide));
}

}  // namespace

Rules TypeRules() {
  using namespace ops;  // NOLINT(google-build-using-namespace)
  return {
      {"narrow-indices", OpsWith(kIndexed) + List<const Op*>{&kDynamicUpdateSlice}, NarrowIndices},
      {"emulate-int64",
       {&kDiv, &kFloorDiv, &kPow, &kAbs, &kSign, &kArgMax, &kArgMin, &kIota},
       EmulateInt64},
      {"resize-as-gather", {&kResizeNearest}, ResizeAsGather},
      {"multiply-integers", {&kFullyConnected, &kBatchMatMul}, MultiplyIntegers},
      {"gather-strings", OpsWith(kMovesData) + OpsWith(kIndexed), GatherStrings},
      {"spell-out-scaled-halves", {&kDequantize}, SpellOutScaledHalves},
      {"move-as-float32", OpsWith(kMovesData), MoveAsFloat32},
      {"drop-idle-rounding", {&kCast}, DropIdleRounding},
      {"widen", AllOps(), Widen},
  };
}

}  // namespace liteconv
