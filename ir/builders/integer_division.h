// Quotients and remainders of integers that are right at the ends of their type's range too, from
// the one kernel that takes every width: the remainder with the divisor's sign.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// The remainder with the dividend's sign. It takes floats too.
Value TruncatedMod(Value a, Value b);

// Of i64, for which the runtime has no division. `multiple` leaves no remainder.
Value DivideExactly(Value multiple, Value divisor);
Value TruncatedDivOfInt64(Value a, Value b);
Value FloorDivOfInt64(Value a, Value b);

// `divisor` with 1 in place of each element that is `avoided`.
Value OneInPlaceOf(double avoided, Value divisor);

}  // namespace liteconv
