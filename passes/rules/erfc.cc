#include "passes/rules/erfc.h"

#include "ir/builders/functions.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/types/axes.h"
#include "passes/match.h"

namespace liteconv {
namespace {

// NOLINTNEXTLINE(misc-no-recursion): as deep as the expansion.
bool IsSame(Value value, Value expected, Value leaf) {
  if (expected == leaf) return value == leaf;
  if (const std::optional<double> wanted = SplatOf(expected)) {
    const std::optional<double> found = SplatOf(value);
    return found && IsClose(*found, *wanted);
  }
  const Node* node = value.DefinedBy(expected.node().op());
  if (node == nullptr) return false;
  for (const int64_t i : Range(node->operands().size())) {
    if (!IsSame(node->operand(i), expected.node().operand(i), leaf)) return false;
  }
  return true;
}

}  // namespace

Value ErfcArgument(Value value) {
  const Node* select = value.DefinedBy(ops::kSelect);
  const Node* test = select != nullptr ? select->operand(0).DefinedBy(ops::kLess) : nullptr;
  const Node* size = test != nullptr ? test->operand(0).DefinedBy(ops::kAbs) : nullptr;
  if (size == nullptr || size->type() != value.type() || !IsFloat(value.dtype())) return {};
  const Value y = size->operand(0);
  return IsSame(value, Erfc(y), y) ? y : Value();
}

}  // namespace liteconv
