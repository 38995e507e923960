// A device lacks many kernels for int32 and bool that LiteRT has. Each such op is computed in
// another type that holds its values, or exactly from the int32 ops that the device does have.
#include "ir/ops/blocks.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "ir/types/axes.h"
#include "passes/bounds.h"
#include "passes/devices/substitutes.h"
#include "passes/kernels/support.h"
#include "passes/kernels/table.h"
#include "passes/legalize/element_types.h"
#include "passes/legalize/legalize.h"

namespace liteconv {
namespace {

using enum DType;

bool IsExactInFloats(const Node& node, const Runtime& runtime) {
  // On integers these round, or pass through much larger values.
  if (node.Is(ops::kDiv) || node.Is(ops::kMean) || node.Is(ops::kPow)) return false;
  const auto is_exact = [&](Value value) {
    return BoundsOf(value).magnitude() <= runtime.largest_exact_integer;
  };
  return is_exact(node.result()) && Range(node.operands().size()).All([&](int64_t i) {
    return !CarriesElements(node, i) || is_exact(node.operand(i));
  });
}

// Moves the high and the low 16 bits of each element apart, as floats.
Value MoveInHalves(const Node& move) {
  constexpr double kBase = 65536;
  const auto moved = [&](Value (*half)(Value)) {
    const Values operands = Range(move.operands().size()).Map([&](int64_t i) {
      return CarriesElements(move, i) ? Cast(half(move.operand(i)), kF32) : move.operand(i);
    });
    return Cast(Rebuild(move, operands), kI32);
  };
  return moved([](Value x) { return x / kBase; }) * kBase +
         moved([](Value x) { return x - x / kBase * kBase; });
}

// DIV rounds towards zero, which is one too high where the remainder and the divisor differ in
// sign.
Value FloorDivByDiv(Value x, Value y) {
  const Value zero = Scalar(x, 0);
  const Value quotient = x / y;
  const Value rest = x - quotient * y;
  return quotient -
         Cast(And(NotEqual(rest, zero), NotEqual(Less(rest, zero), Less(y, zero))), kI32);
}

// Each step doubles the number of elements that a position has summed.
Value CumsumByShifts(const Node& cumsum) {
  Value x = cumsum.operand(0);
  const int64_t axis = cumsum[kAxis];
  const int64_t length = x.dim(axis).size();
  const bool backwards = cumsum[kBackwards];
  const auto earlier = [&](int64_t distance) {
    const Dims none(x.rank(), 0);
    const Dims gap = none.With(axis, distance);
    return Pad(SliceAxis(x, axis, backwards ? distance : 0, length - distance),
               backwards ? none : gap, backwards ? gap : none);
  };
  if (cumsum[kExclusive]) x = earlier(1);
  for (int64_t distance = 1; distance < length; distance *= 2) x = x + earlier(distance);
  return x;
}

Rewrite EmulateArithmetic(const Node& node) {
  const Value x = node.operand(0);
  if (node.Is(ops::kNeg)) return 0 - x;
  if (node.Is(ops::kAbs)) return Max(x, 0 - x);
  const Value y = node.operand(1);
  if (node.Is(ops::kFloorDiv)) return FloorDivByDiv(x, y);
  if (node.Is(ops::kFloorMod)) return x - FloorDivByDiv(x, y) * y;
  if (node.Is(ops::kSelect)) return Cast(x, kI32) * y + Cast(Not(x), kI32) * node.operand(2);
  if (!node.Is(ops::kPow)) return Decline("no other ops give its result exactly");
  const Value product = PowerByMultiplying(x, y);
  return product ? product : PowerByBits(x, y);
}

Rewrite EmulateInt32(const Node& node, const Runtime& runtime) {
  const Value x = node.operand(0);
  if (node.op().Has(kElementwise)) return EmulateArithmetic(node);
  if (node.Is(ops::kMean)) {
    return Sum(x, node[kAxes], node[kKeepDims]) /
           DimScalar(x.graph(), kI32, Product(x.shape().Pick(node[kAxes])));
  }
  if (Reductions().Contains(&node.op())) return ReduceByHalving(node);
  if (node.Is(ops::kCumsum)) return CumsumByShifts(node);
  if (node.Is(ops::kArgMax) || node.Is(ops::kArgMin)) return ArgExtremeByMarks(node, kF32);
  if (node.Is(ops::kTopK)) return TopKInRounds(node);
  if (node.Is(ops::kPad)) return PadAsConcat(node);
  if (node.op().Has(kMovesData) && runtime.largest_exact_integer >= UINT16_MAX) {
    return MoveInHalves(node);
  }
  if (node.Is(ops::kMirrorPad)) return MirrorByPositions(node);
  if (node.Is(ops::kSpaceToDepth) || node.Is(ops::kDepthToSpace)) {
    return SpellOutBlockMove(node.op(), x, node.attrs());
  }
  return Decline("no other ops give its result exactly");
}

// Whether a float holds nothing but integers that were cast to it, and perhaps moved.
bool IsWhole(Value x) {
  while (x.node().op().Has(kMovesData) && !x.node().Is(ops::kPad) && !x.node().Is(ops::kConcat)) {
    x = x.node().operand(0);
  }
  const Node* cast = x.DefinedBy(ops::kCast);
  return cast != nullptr && !IsFloat(cast->operand(0).dtype()) &&
         BoundsOf(cast->operand(0)).magnitude() <= 0x1p24;
}

}  // namespace

Rewrite Retype(const Node& node, const Runtime& runtime) {
  const KernelSpec* spec = KernelFor(node);
  if (spec == nullptr || node.operands().empty() || !HasKernel(runtime, *spec) ||
      node.op().Has(kSizedByValues)) {
    return Decline("the runtime has no kernel for it in any type");
  }
  const DType dtype = ElementType(node);
  if (TakesType(runtime, *spec, dtype)) return Decline("the kernel takes this type");
  if (IsFloat(dtype) || !Holds(kI32, dtype)) return Decline("int32 does not hold its values");
  // Bytes reach Micro as floats, through DEQUANTIZE.
  if (node.Is(ops::kCast)) {
    if (node.type().dtype == kF32) return Decline("kernel selection takes care of it");
    return Cast(Cast(node.operand(0), kF32), node.type().dtype);
  }
  const auto takes = [&](DType each) {
    return spec->Computes(each) && TakesType(runtime, *spec, each);
  };
  if (takes(kI32)) return Rewrite(ComputeIn(node, kI32));
  if (takes(kF32) && IsExactInFloats(node, runtime)) return Rewrite(ComputeIn(node, kF32));
  if (dtype != kI32) return Decline("no type of the kernel holds its values");
  return EmulateInt32(node, runtime);
}

// cast(cast_i32(x)) -> cast(x), where int32 holds x
Rewrite DropIdleCast(const Node& cast) {
  const Node* inner = cast.operand(0).DefinedBy(ops::kCast);
  if (inner == nullptr || inner->type().dtype != kI32)
    return Decline("it does not follow a cast to int32");
  const Value x = inner->operand(0);
  const bool is_lossless =
      IsFloat(x.dtype()) ? cast.type().dtype == x.dtype() && IsWhole(x) : Holds(kI32, x.dtype());
  if (!is_lossless) return Decline("the first cast may change a value");
  return Cast(x, cast.type().dtype);
}

}  // namespace liteconv
