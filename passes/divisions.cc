#include "passes/divisions.h"

#include <ranges>

#include "ir/build.h"
#include "ir/builders/integer_division.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "passes/bounds.h"

namespace liteconv {
namespace {

bool DividesIntegers(const Node& node) {
  return (node.Is(ops::kDiv) || node.Is(ops::kFloorDiv) || node.Is(ops::kFloorMod)) &&
         IsInteger(node.type().dtype);
}

bool HasIntegerDivision(const Graph& graph) {
  for (int64_t id = 0; id < graph.id_limit(); ++id) {
    if (DividesIntegers(graph.node(id))) return true;
  }
  return false;
}

bool MayHold(Value divisor, int64_t number) {
  if (const Tensor* known = divisor.constant()) {
    return known->Compact().values<int64_t>().Contains(number);
  }
  const Bounds bounds = BoundsOf(divisor);
  return bounds.low <= static_cast<double>(number) && static_cast<double>(number) <= bounds.high;
}

// By id: whether the node's elements go nowhere but into the choices of selections.
List<char> OnlyChosenFrom(const Graph& graph, const List<Node*>& order) {
  List<char> is_choice(graph.id_limit(), 0);
  const auto may_discard = [&](Use use) {
    return (use.user->Is(ops::kSelect) && use.operand > 0) || is_choice[use.user->id()] != 0;
  };
  for (const Node* node : std::views::reverse(order)) {
    const bool keeps_elements_apart = node->op().Has(kElementwise) || node->op().Has(kMovesData);
    is_choice[node->id()] =
        static_cast<char>(keeps_elements_apart && node->result().uses().All(may_discard));
  }
  return is_choice;
}

// Narrower integers are widened before they are divided, and so cannot overflow.
Value WithoutMinusOne(const Node& division) {
  const Value divisor = division.operand(1);
  if (!Holds(divisor.dtype(), DType::kI32) || !MayHold(divisor, -1)) return division.result();
  const Value result = Rebuild(division, {division.operand(0), OneInPlaceOf(-1, divisor)});
  if (division.Is(ops::kFloorMod)) return result;
  return Select(Equal(divisor, Scalar(divisor, -1)), -result, result);
}

void Guard(Graph& graph) {
  const List<Node*> order = graph.InOrder();
  const List<char> is_choice = OnlyChosenFrom(graph, order);
  for (Node* node : order) {
    if (!DividesIntegers(*node)) continue;
    graph.set_origin(node->name());
    if (is_choice[node->id()] != 0 && MayHold(node->operand(1), 0)) {
      graph.SetOperand(*node, 1, OneInPlaceOf(0, node->operand(1)));
    }
    graph.ReplaceUses(node->result(), WithoutMinusOne(*node));
  }
  graph.EraseUnused();
}

}  // namespace

void GuardIntegerDivisions(Graph& graph) {
  for (Graph* each : WithSubgraphs(graph)) {
    if (HasIntegerDivision(*each)) Guard(*each);
  }
}

}  // namespace liteconv
