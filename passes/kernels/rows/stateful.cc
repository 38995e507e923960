// The builtins that keep something between two calls: variables, hash tables and generators.
#include "ir/ops/noise.h"
#include "ir/ops/search.h"
#include "passes/kernels/rows/rows.h"

namespace liteconv::rows {
namespace {

Message StateAdvice() {
  return Message(Setting{Option::kState, "explicit"}, " hands the state to the app");
}

Message NoiseAdvice() {
  return Message("let the app draw the numbers, and name the node in ", Option::kInputs);
}

constexpr Gap kHasNoGenerator = {&when::kAlways, kRejects, "", NoiseAdvice};

}  // namespace

Rows Stateful() {
  static const Rows rows = {
      {.name = "ASSIGN_VARIABLE",
       .releases = {{2, 6}},
       .gpu = {.gaps = {kMissing}},
       .micro = {.resolver = "AddAssignVariable"}},
      {.name = "CALL_ONCE",
       .releases = {{2, 5}},
       .gpu = {.gaps = {kMissing}},
       .micro = {.resolver = "AddCallOnce"}},
      {.name = "HASHTABLE", .releases = {{2, 5}}, .gpu = {.gaps = {kMissing}}},
      {.name = "HASHTABLE_FIND",
       .ops = {&ops::kFindString},
       .types = {kString},
       .releases = {{2, 5}},
       .gpu = {.gaps = {kMissing}}},
      {.name = "HASHTABLE_IMPORT", .releases = {{2, 5}}, .gpu = {.gaps = {kMissing}}},
      {.name = "MULTINOMIAL",
       .ops = {&ops::kMultinomial},
       .types = {kF32},
       .releases = {{2, 8}},
       .gpu = {.gaps = {kMissing}}},
      {.name = "RANDOM_STANDARD_NORMAL",
       .ops = {&ops::kRandomNormal},
       .types = {kF32},
       .releases = {{2, 8}},
       .gpu = {.gaps = {kHasNoGenerator}}},
      {.name = "RANDOM_UNIFORM",
       .ops = {&ops::kRandomUniform},
       .types = {kF32},
       .releases = {{2, 8}},
       .gpu = {.gaps = {kHasNoGenerator}}},
      {.name = "READ_VARIABLE",
       .releases = {{2, 6}},
       .gpu = {.gaps = {kMissing}},
       .micro = {.resolver = "AddReadVariable"}},
      {.name = "VAR_HANDLE",
       .releases = {{2, 6}},
       .gpu = {.gaps = {{&when::kAlways, kRejects, "", StateAdvice}}},
       .micro = {.resolver = "AddVarHandle"}},
  };
  return rows;
}

}  // namespace liteconv::rows
