#include "passes/bounds.h"

#include "gmock/gmock.h"
#include "ir/text_form/parser.h"

namespace liteconv {
namespace {

std::pair<double, double> BoundsOfOutput(const std::string& body) {
  const Model model = Parse("graph main { " + body + " output y = %y }");
  const Bounds bounds = BoundsOf(model.graphs[0]->outputs()[0]->operand(0));
  return {bounds.low, bounds.high};
}

using testing::Pair;

TEST(Bounds, FollowPositionsThroughArithmetic) {
  EXPECT_THAT(BoundsOfOutput("input x: f32[2,80] %0 = arg_max(x, axis=1, dtype=i64) "
                             "%1 = mul(%0, i64[]{-3}) %y = add(%1, i64[2]{1,7})"),
              Pair(-236, 7));
}

TEST(Bounds, AreTheWholeTypeWhereASumMayWrapAround) {
  EXPECT_THAT(BoundsOfOutput("input x: u8[2] %y = add(x, u8[]{1})"), Pair(0, 255));
  EXPECT_THAT(BoundsOfOutput("input x: u8[2] %0 = cast(x, dtype=i32) %y = add(%0, i32[]{1})"),
              Pair(1, 256));
}

TEST(Bounds, KeepAnIndexThatCountsFromTheEndInInt32) {
  EXPECT_THAT(BoundsOfOutput("input x: i32[2] %0 = cast(x, dtype=i64) %1 = less(%0, i64[]{0}) "
                             "%2 = add(%0, i64[]{10}) %y = select(%1, %2, %0)"),
              Pair(INT32_MIN + 10.0, INT32_MAX));
}

TEST(Bounds, CountTheTermsOfASum) {
  EXPECT_THAT(BoundsOfOutput("input x: bool[3,40] %0 = cast(x, dtype=i64) "
                             "%y = sum(%0, axes=[1], keep_dims=false)"),
              Pair(0, 40));
}

TEST(Bounds, OfACastFloatAreKnownOnlyBehindAClamp) {
  EXPECT_THAT(BoundsOfOutput("input x: f32[2] %y = cast(x, dtype=i64)"), Pair(-0x1p63, 0x1p63));
  EXPECT_THAT(BoundsOfOutput("input x: f32[2] %0 = clamp(x, min=-0.5, max=9.5) "
                             "%y = cast(%0, dtype=i64)"),
              Pair(-1, 10));
}

}  // namespace
}  // namespace liteconv
