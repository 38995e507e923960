// Statistics, plans, and applying them.
#include "passes/quantize/apply.h"

#include "ir/base/testing.h"
#include "ir/evaluate/evaluator.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "ir/text_form/parser.h"
#include "ir/text_form/printer.h"
#include "ir/verifier.h"
#include "passes/kernels/integer_forms.h"
#include "passes/quantize/disparity.h"
#include "passes/quantize/equalize.h"
#include "passes/quantize/fold.h"
#include "passes/quantize/planning.h"
#include "passes/quantize/ranges.h"

namespace liteconv {
namespace {

using testing::ElementsAre;

// The layer or reshape with this name. The nodes that quantization adds share their names.
const Node& Named(const Graph& graph, const std::string& name) {
  return *graph.InOrder().Filter([&](const Node* node) {
    return node->name() == name && (IsLayer(*node) || node->Is(ops::kReshape));
  })[0];
}

// The element type in which a layer's weights are held.
DType WeightType(const Graph& graph, const std::string& layer) {
  const Value weights = Named(graph, layer).operand(1);
  return IsQuantizedConstant(weights) ? weights.node().operand(0).dtype() : weights.dtype();
}

IntegerOptions KeepingFloat(const std::string& name) {
  return {.keep_float = [=](const Node& node) { return node.name() == name; }};
}

Statistics StatisticsOf(const Graph& graph, const List<Tensor>& sample) {
  Executor executor;
  return GatherStatistics(executor, graph, sample);
}

PrecisionPlan PlanIntegers(const Graph& graph, const Statistics& statistics,
                           const IntegerOptions& options) {
  return Plan(graph, statistics, options, {});
}

PrecisionPlan PlanWeights(const Graph& graph, Precision precision, const IntegerOptions& options) {
  return Plan(graph, {}, options, {.precision = precision});
}

std::unique_ptr<Graph> Apply(const Graph& graph, const PrecisionPlan& plan) {
  WeightRounder rounder;
  return Apply(graph, plan, rounder);
}

class TwoLayers : public testing::Test {
 protected:
  double ErrorOf(const Graph& quantized) const {
    Verify(quantized);
    return RelativeError(Evaluate(quantized, sample_)[0], Evaluate(graph_, sample_)[0]);
  }

  const Model model_ = Parse(R"(graph g {
    input x: f32[8,32]
    %0 = fully_connected(x, f32[32,32]{random}, f32[32]{random}) @first
    %1 = clamp(%0, min=0, max=inf) @relu
    %2 = fully_connected(%1, f32[32,32]{random}, f32[32]{random}) @second
    %3 = reshape(%2, shape=[256]) @flat
    output y = %3
  })");
  const Graph& graph_ = *model_.graphs[0];
  const List<Tensor> sample_ = RandomInputs(graph_, 1);
  const Statistics statistics_ = StatisticsOf(graph_, sample_);
};

TEST_F(TwoLayers, OneSetOfStatisticsServesTwoPlansAndTheFloatGraphStays) {
  const std::string before = Print(graph_);
  const int64_t nodes = graph_.id_limit();
  const auto narrow = Apply(graph_, PlanIntegers(graph_, statistics_, {}));
  const auto wide = Apply(graph_, PlanIntegers(graph_, statistics_, {.activations = DType::kI16}));

  EXPECT_GT(ErrorOf(*wide), 0);
  EXPECT_LT(ErrorOf(*wide), ErrorOf(*narrow));
  EXPECT_LT(ErrorOf(*narrow), 0.03);

  FoldQuantization(*narrow, {}, {});
  FoldQuantization(*wide, {.activations = DType::kI16}, {});
  EXPECT_EQ(Named(*narrow, "second").type().Held().dtype, DType::kI8);
  EXPECT_EQ(Named(*wide, "second").type().Held().dtype, DType::kI16);

  EXPECT_EQ(Print(graph_), before);
  EXPECT_EQ(graph_.id_limit(), nodes);
}

TEST_F(TwoLayers, AnEmptyPlanChangesNothing) {
  EXPECT_EQ(Print(*Apply(graph_, {})), Print(graph_));
}

TEST_F(TwoLayers, APlanHasNoEntryForWhatIsKeptInFloat) {
  const PrecisionPlan plan = PlanIntegers(graph_, statistics_, KeepingFloat("second"));
  EXPECT_EQ(plan.main.PrecisionOf(Named(graph_, "first")), Precision::kInt8);
  EXPECT_EQ(plan.main.PrecisionOf(Named(graph_, "second")), Precision::kFloat32);
  // Between a float layer and a float output, there are no integers to move.
  EXPECT_EQ(plan.main.PrecisionOf(Named(graph_, "flat")), Precision::kFloat32);
  const auto quantized = Apply(graph_, plan);
  EXPECT_EQ(WeightType(*quantized, "first"), DType::kI8);
  EXPECT_EQ(WeightType(*quantized, "second"), DType::kF32);

  const auto halved =
      Apply(graph_, PlanWeights(graph_, Precision::kFloat16, KeepingFloat("first")));
  EXPECT_EQ(WeightType(*halved, "first"), DType::kF32);
  EXPECT_EQ(WeightType(*halved, "second"), DType::kF16);
}

TEST_F(TwoLayers, AnEditedPlanMixesPrecisions) {
  PrecisionPlan plan = PlanIntegers(graph_, statistics_, KeepingFloat("second"));
  plan.main.nodes[Named(graph_, "second").id()] = {Precision::kFloat16};
  const auto quantized = Apply(graph_, plan);
  EXPECT_EQ(WeightType(*quantized, "first"), DType::kI8);
  EXPECT_EQ(WeightType(*quantized, "second"), DType::kF16);
  EXPECT_LT(ErrorOf(*quantized), 0.03);
}

TEST(Apply, RoundsTheWeightsOfSubgraphsInTheCloneAlone) {
  const Model model = Parse(R"(graph g {
    input c: bool[]
    input x: f32[1,32]
    %y = if(c, x, types=[f32[1,32]], then=graph then {
      input x: f32[1,32]
      %y = fully_connected(x, f32[32,32]{random}, f32[32]{0}) @inner
      output y = %y
    }, else=graph else { input x: f32[1,32] output y = x })
    output y = %y
  })");
  const Graph& graph = *model.graphs[0];
  const auto quantized = Apply(graph, PlanWeights(graph, Precision::kDynamic, {}));
  EXPECT_EQ(WeightType(*SubgraphsOf(*quantized)[0], "inner"), DType::kI8);
  EXPECT_EQ(WeightType(*SubgraphsOf(graph)[0], "inner"), DType::kF32);
}

TEST(Statistics, MergeWidensRangesAndAveragesMeans) {
  const Model model = Parse(R"(graph g {
    input x: f32[1,2]
    %y = fully_connected(x, f32[1,2]{1}, f32[1]{0})
    output y = %y
  })");
  const Graph& graph = *model.graphs[0];
  Statistics all;
  for (const List<float>& row : {List<float>{1, 4}, List<float>{-3, 2}}) {
    all.Merge(StatisticsOf(graph, {Tensor::Of(DType::kF32, {1, 2}, row)}));
  }
  const ValueStatistics& input = *all.Of(graph.inputs()[0]->result());
  EXPECT_EQ(input.low, -3);
  EXPECT_EQ(input.high, 4);
  EXPECT_THAT(input.channel_means, ElementsAre(-1, 3));
}

TEST(Planning, ThePartsOfAConcatenationShareAGrid) {
  const Model model = Parse(R"(graph g {
    input a: f32[2]
    input b: f32[2]
    %both = concat(a, b, axis=0) @both
    output y = %both
  })");
  const Graph& graph = *model.graphs[0];
  const Statistics statistics = StatisticsOf(
      graph, {Tensor::Vector(DType::kF32, {0, 255}), Tensor::Vector(DType::kF32, {0, 5})});
  const PrecisionPlan plan = PlanIntegers(graph, statistics, {.ports = {DType::kI8}});
  EXPECT_EQ(plan.main.grids.at(IdOf(graph.inputs()[1]->result())), (Grid{DType::kI8, 1, -128}));
  const List<RangeDisparity> found = FindRangeDisparities(graph, statistics, plan);
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].part, "b");
  EXPECT_EQ(found[0].ratio, 51);
}

TEST(Equalize, KeepsTheValuesAndLowersTheError) {
  for (const char* activation :
       {"%a = clamp(%0, min=0, max=inf)", "%gate = logistic(%0)\n %a = mul(%0, %gate)"}) {
    const Model model = Parse(Cat(R"(graph g {
      input x: f32[64,2]
      %0 = fully_connected(x, f32[4,2]{90,60,1,2,-2,1,1,-1}, f32[4]{1}) )",
                                  activation, R"(
      %y = fully_connected(%a, f32[2,4]{0.01,1,-1,1,-0.01,1,1,-1}, f32[2]{0})
      output y = %y
    })"));
    const Graph& graph = *model.graphs[0];
    const List<Tensor> sample = RandomInputs(graph, 1);
    const auto error_of = [&](const Graph& other) {
      return RelativeError(Evaluate(other, sample)[0], Evaluate(graph, sample)[0]);
    };
    const auto rounded_error_of = [&](const Graph& plain) {
      return error_of(*Apply(plain, PlanIntegers(plain, StatisticsOf(plain, sample), {})));
    };
    const auto equalized = Equalized(graph, StatisticsOf(graph, sample), Ranging::kCalibrated, {});
    ASSERT_NE(equalized, nullptr) << activation;
    EXPECT_LT(error_of(*equalized), 1e-5) << activation;
    EXPECT_LT(rounded_error_of(*equalized), rounded_error_of(graph) / 4) << activation;
  }
}

TEST(Ranges, LeaveOutARareExtremeOnlyWhereThatLowersTheError) {
  const Model model = Parse("graph g { input x: f32[2] %0 = neg(x) %y = abs(%0) output y = %y }");
  const Value inner = model.graphs[0]->outputs()[0]->operand(0).node().operand(0);
  ValueStatistics seen{.high = 4, .histogram = {{1, 1e8}, {4, 1}}};
  EXPECT_EQ(RangeFor8Bits(inner, seen, false).high, 4);
  EXPECT_LT(RangeFor8Bits(inner, seen, true).high, 1.2);
  seen.histogram[1] = 100;
  EXPECT_EQ(RangeFor8Bits(inner, seen, true).high, 4);
}

}  // namespace
}  // namespace liteconv
