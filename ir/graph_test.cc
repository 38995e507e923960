#include "ir/graph.h"

#include <cmath>

#include "ir/base/testing.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "ir/verifier.h"

namespace liteconv {
namespace {

class GraphTest : public testing::Test {
 protected:
  Value ShapeOfX() { return DimsVector(graph, DType::kI32, x.shape()); }
  Value Integers(const Ints& values) { return DimsVector(graph, DType::kI32, ToDims(values)); }
  void ExpectInvalid(const std::string& cause) {
    EXPECT_THAT([&] { Verify(graph); }, RefusesWith(cause));
  }

  const Dim batch = Dim::Symbol("N");
  Graph graph{"main"};
  Value x = graph.AddInput("x", {DType::kF32, {batch, 4, 6}});
};

TEST_F(GraphTest, EveryOperandAndOutputIsAUse) {
  const Value square = x * x;
  EXPECT_EQ(x.uses().size(), 2);
  EXPECT_TRUE(square.node().is_unused());
  graph.AddOutput("y", square);
  EXPECT_TRUE(square.HasOneUse());
  EXPECT_THAT([&] { graph.Erase(square.node()); }, FailsInternallyWith("in use"));
}

TEST_F(GraphTest, ReplacingUsesFreesWhatOnlyTheyNeeded) {
  const Value inner = Exp(x);
  const Value old = inner + inner;
  graph.AddOutput("y", old * old);
  graph.AddOutput("z", old);
  const Value fresh = Tanh(x);
  graph.ReplaceUses(old, fresh);
  graph.EraseUnused();
  EXPECT_EQ(fresh.uses().size(), 3);
  EXPECT_TRUE(inner.node().is_erased());
  EXPECT_TRUE(x.HasOneUse());
  Verify(graph);
}

TEST_F(GraphTest, OrderFollowsOperandsAndNotCreation) {
  const Value last = Exp(x);
  graph.AddOutput("y", last);
  const Value first = Tanh(x);
  graph.SetOperand(last.node(), 0, first);
  EXPECT_EQ(graph.InOrder(),
            (List<Node*>{&x.node(), &first.node(), &last.node(), graph.outputs()[0]}));
}

TEST_F(GraphTest, DepthDoesNotUseTheStack) {
  constexpr int kDepth = 200'000;
  Value value = x;
  for (int i = 0; i < kDepth; ++i) value = Tanh(value);
  graph.AddOutput("y", value);
  EXPECT_EQ(graph.InOrder().size(), kDepth + 2);
  graph.ReplaceUses(value, x);
  graph.EraseUnused();
  EXPECT_TRUE(x.HasOneUse());
}

TEST_F(GraphTest, NamesAreUnique) {
  EXPECT_THAT([&] { graph.AddInput("x", {}); }, RefusesWith("two inputs are named \"x\""));
}

TEST_F(GraphTest, VerifierFindsACycle) {
  const Value first = Exp(x);
  graph.AddOutput("y", Tanh(first));
  graph.SetOperand(first.node(), 0, graph.outputs()[0]->operand(0));
  ExpectInvalid("cycle");
}

TEST_F(GraphTest, VerifierFindsAStaleTypeAndNamesItsNode) {
  graph.set_origin("layer/exp");
  const Value value = Exp(x);
  graph.AddOutput("y", value);
  graph.SetOperand(value.node(), 0, Transpose(x, {0, 2, 1}));
  ExpectInvalid("\"layer/exp\", exp(f32[N,6,4]): it has type f32[N,4,6]");
}

TEST_F(GraphTest, VerifierFindsASizeThatNoInputHas) {
  graph.AddOutput("y", DimsVector(graph, DType::kI32, {Dim::Symbol("M")}));
  ExpectInvalid("no input has the size M");
}

TEST_F(GraphTest, ConstantsFoldAsTheyAreBuilt) {
  EXPECT_EQ(SplatOf(Sqrt(Scalar(x, 7) + 9)), 4);
  EXPECT_EQ(Reshape(x, x.shape()), x);
}

TEST_F(GraphTest, AFoldedNaNHasNoSignOnAnyProcessor) {
  const Value zero = Scalar(x, 0);
  const float quotient = (zero / zero).constant()->values<float>()[0];
  EXPECT_TRUE(std::isnan(quotient));
  EXPECT_FALSE(std::signbit(quotient));
}

TEST_F(GraphTest, FoldingDoesNotSpellOutAHugeConstant) {
  const Value column = Iota(graph, DType::kF32, 10'000, 0, 2);
  ASSERT_NE(column.constant(), nullptr);
  EXPECT_EQ((column * Transpose(column, {1, 0})).constant(), nullptr);
}

TEST_F(GraphTest, ShapeArithmeticFoldsSymbolically) {
  const Value leading = SliceAxis(ShapeOfX(), 0, 0, 1);
  EXPECT_EQ(KnownDims(Concat({leading * 2, Integers({12})}, 0)), (Dims{batch * 2, 12}));
  EXPECT_EQ(KnownDims(Reduce(ops::kProd, ShapeOfX(), {0}, false)), Dims{batch * 24});
  EXPECT_EQ(KnownDims(Cast(ShapeOfX(), DType::kI64)), x.shape());
  EXPECT_EQ(ReshapeInferring(x, {-1, 8}).shape(), (Dims{batch * 3, 8}));
}

TEST_F(GraphTest, TheFixedPartOfAShapeIsAConstant) {
  const Value picked = Gather(ShapeOfX(), Integers({2, 1}), 0);
  EXPECT_EQ(RequireConstant(picked, "sizes").values<int64_t>(), (Ints{6, 4}));
  EXPECT_EQ(SplatOf(Less(Integers({0}), ShapeOfX())), 1);
}

TEST_F(GraphTest, WhatDependsOnASizeIsLeftForRunTime) {
  EXPECT_TRUE(Less(ShapeOfX(), Integers({5})).DefinedBy(ops::kLess));
  EXPECT_TRUE(Cast(ShapeOfX(), DType::kU8).DefinedBy(ops::kCast));
  EXPECT_THAT([&] { RequireConstant(ShapeOfX(), "the axis"); }, RefusesWith("dynamic size N"));
}

}  // namespace
}  // namespace liteconv
