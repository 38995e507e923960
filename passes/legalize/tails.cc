// Forms of functions that stay accurate far from where most of their arguments lie.
#include <cmath>

#include "ir/builders/functions.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "passes/legalize/legalize.h"
#include "passes/match.h"

namespace liteconv {
namespace {

// Neither form can overflow, unlike log(exp(x) + 1). The short one is 0 below -17, which does not
// matter to a result that is rounded to 16 bits or fewer.
Rewrite ExpandSoftplus(const Node& softplus, bool will_quantize) {
  const Value x = softplus.operand(0);
  if (will_quantize) return Relu(x) - Log(Logistic(Abs(x)));
  const Node* user = OnlyUser(softplus.result());
  if (user != nullptr && user->Is(ops::kTanh))
    return Decline("the tanh after it has a shorter form");
  return Relu(x) + Log1pNearZero(Exp(-Abs(x)));
}

// tanh(softplus(x)) -> n / (n + 2), where n = exp(x) * (exp(x) + 2): the gate of Mish
Rewrite ExpandMishGate(const Node& tanh) {
  // From here on the gate rounds to 1.
  constexpr double kOpen = 20;
  const Node* softplus = tanh.operand(0).DefinedBy(ops::kSoftplus);
  if (softplus == nullptr) return Decline("the operand is no softplus");
  const Value power = Exp(Clamp(softplus->operand(0), -INFINITY, kOpen));
  const Value product = power * (power + 2);
  return product / (product + 2);
}

// rsqrt(x) -> 1 / sqrt(x), unless an epsilon or a bound keeps x from 0
Rewrite DivideByRoot(const Node& rsqrt) {
  Value x = rsqrt.operand(0);
  while (x.node().op().Has(kMovesData)) x = x.node().operand(0);
  const std::optional<Shift> shift = AsShift(x.node());
  const auto is_positive = [](double each) { return each > 0; };
  const bool is_bounded =
      x.DefinedBy(ops::kClamp) != nullptr
          ? x.node()[kLower] > 0
          : x.DefinedBy(ops::kMax) != nullptr && AllElements(x.node().operand(1), is_positive);
  if (is_bounded || (shift && AllElements(shift->addend, is_positive))) {
    return Decline("its operand is kept above zero");
  }
  return 1 / Sqrt(rsqrt.operand(0));
}

}  // namespace

Rules TailRules(const Platform& platform, bool will_quantize) {
  Rules rules = {{"expand-softplus", {&ops::kSoftplus}, [=](const Node& softplus) {
                    return ExpandSoftplus(softplus, will_quantize);
                  }}};
  if (will_quantize) return rules;
  rules.push_back({"expand-mish-gate", {&ops::kTanh}, ExpandMishGate});
  if (platform.target == Target::kCpu) rules.push_back(GapRule("divide-by-root", DivideByRoot));
  return rules;
}

}  // namespace liteconv
