// What rules ask about values. Each guard lives here once, so that it closes its kind of fault.
#pragma once

#include <optional>

#include "ir/graph.h"

namespace liteconv {

// Whether two constants agree up to the rounding of a hand-written float literal.
bool IsClose(double a, double b);

// The defining node if it applies `op` and nothing else uses its result.
const Node* SoleUseOf(Value value, const Op& op);
// The node that makes every use of `value`, if there is one.
const Node* OnlyUser(Value value);

// A value as scale * base + offset, for scalar constants that leave the shape alone.
struct Affine {
  Value base;
  double scale = 1;
  double offset = 0;
};
Affine AsAffine(Value value);
// The same with no offset: it stops at an addition.
Affine AsScaled(Value value);

// x * constant, x / constant or -x, of floats, where the constant does not enlarge x.
struct Scaling {
  Value x;
  Value factor;
};
std::optional<Scaling> AsScaling(const Node& node);
// x + constant, of floats, where the constant does not enlarge x.
struct Shift {
  Value x;
  Value addend;
};
std::optional<Shift> AsShift(const Node& node);

// The coefficients, lowest first, if `value` is a polynomial in `x` of degree 3 at most.
std::optional<List<double>> AsCubic(Value value, Value x);

// A constant that varies along the last axis of `shape` at most and leaves that shape alone, as a
// vector. No value otherwise.
Value AsChannelVector(Value constant, const Dims& shape);

// Whether `holds` for every element of a constant.
bool AllElements(Value constant, bool (*holds)(double));
// A factor that can be multiplied into others without overflow or loss.
bool IsModerateFactor(double factor);
// An addend small enough that adding it elsewhere does not change what rounding absorbs.
bool IsModerateAddend(double addend);

// Whether the source rounds the value, so that an integer kernel may compute it.
bool IsQuantizedNext(Value value);

bool IsRelu(const Node& node);
bool IsKnownNonNegative(Value value);

// The runs of axes that a reshape turns into one another: `from` axes [from_begin, from_end)
// become `to` axes [to_begin, to_end).
struct AxisGroup {
  int64_t from_begin, from_end, to_begin, to_end;
};
List<AxisGroup> ReshapeGroups(const Dims& from, const Dims& to);
// The shape that broadcasts against `to` as `operand` does against `from`, a reshape of it.
std::optional<Dims> FollowReshape(const Dims& operand, const Dims& from, const Dims& to);

}  // namespace liteconv
