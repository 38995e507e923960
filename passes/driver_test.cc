#include "passes/driver.h"

#include "ir/base/testing.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/movement.h"
#include "ir/text_form/parser.h"
#include "passes/pipeline.h"

namespace liteconv {
namespace {

Model Sum() {
  return Parse("graph g { input a: f32[2,3] input b: f32[2,3] %0 = add(a, b) output y = %0 }");
}

TEST(Driver, RejectsAReplacementOfAnotherShape) {
  const Rule rule{
      "bad", {&ops::kAdd}, [](const Node& add) -> Rewrite { return Flatten(add.operand(0)); }};
  EXPECT_THAT([&] { ApplyRules(*Sum().graphs[0], {rule}, {}); },
              FailsInternallyWith("rule bad replaced f32[2,3] by f32[6]"));
}

TEST(Driver, RejectsRulesThatDoNotConverge) {
  const Rule rule{"swap", {&ops::kAdd}, [](const Node& add) -> Rewrite {
                    return add.operand(1) + add.operand(0);
                  }};
  EXPECT_THAT([&] { ApplyRules(*Sum().graphs[0], {rule}, {}); },
              FailsInternallyWith("rule swap does not converge"));
}

TEST(Driver, ErasesWhatADecliningRuleBuilt) {
  const Model model = Sum();
  const Rule rule{"shy", {&ops::kAdd}, [](const Node& add) {
                    Exp(add.operand(0));
                    return Decline("never");
                  }};
  ApplyRules(*model.graphs[0], {rule}, {});
  EXPECT_TRUE(model.graphs[0]->inputs()[0]->result().HasOneUse());
}

TEST(Driver, SkipsADisabledRule) {
  const Model model = Sum();
  const Rule rule{"first", {&ops::kAdd}, [](const Node& add) -> Rewrite { return add.operand(0); }};
  ApplyRules(*model.graphs[0], {rule}, {.disabled_rules = {"first"}});
  EXPECT_TRUE(model.graphs[0]->outputs()[0]->operand(0).DefinedBy(ops::kAdd));
}

TEST(Driver, MergesTwinsWhoseHashesCollide) {
  // A constant's hash is that of its bytes, which are the same for both zeros.
  const Model model = Parse(R"(graph g { input a: f32[1] input b: i32[1]
    %0 = add(a, f32[1]{0}) %1 = add(b, i32[1]{0}) %2 = add(a, f32[1]{0}) %3 = add(b, i32[1]{0})
    output w = %0 output x = %1 output y = %2 output z = %3 })");
  ApplyRules(*model.graphs[0], {}, {});
  const auto& outputs = model.graphs[0]->outputs();
  EXPECT_TRUE(outputs[0]->operand(0) == outputs[2]->operand(0));
  EXPECT_TRUE(outputs[1]->operand(0) == outputs[3]->operand(0));
}

TEST(Driver, TakesFewSweepsForChangesThatRunBackwards) {
  constexpr int64_t kDepth = 100;
  Graph graph("deep");
  Value y = graph.AddInput("x", {DType::kF32, {2}});
  for (int64_t i = 0; i < kDepth; ++i) y = Tanh(y);
  graph.AddOutput("y", y);
  int64_t tries = 0;
  const Rule rule{"last-first", {&ops::kTanh}, [&](const Node& tanh) -> Rewrite {
                    ++tries;
                    if (tanh.result().uses()[0].user->Is(ops::kTanh)) return Decline("not last");
                    return Exp(tanh.operand(0));
                  }};
  ApplyRules(graph, {rule}, {});
  EXPECT_TRUE(graph.inputs()[0]->result().uses()[0].user->Is(ops::kExp));
  EXPECT_LT(tries, 3 * kDepth);
}

TEST(Pipeline, DoesNotRecurseOverADeepGraph) {
  constexpr int64_t kDepth = 50'000;
  Graph graph("deep");
  const Value x = graph.AddInput("x", {DType::kF32, {2, 3}});
  Value y = Transpose(x, {1, 0});
  for (int64_t i = 0; i < kDepth; ++i) y = Tanh(y);
  graph.AddOutput("y", Transpose(y, {1, 0}));
  RunPasses(graph, DefaultPipeline({}), {});
  EXPECT_EQ(graph.InOrder().size(), kDepth + 2);
}

}  // namespace
}  // namespace liteconv
