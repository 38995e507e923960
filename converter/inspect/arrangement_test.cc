#include "converter/inspect/arrangement.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace liteconv {
namespace {

List<List<int64_t>> RandomGraph(uint64_t seed) {
  std::mt19937_64 random(seed);
  List<List<int64_t>> sources(60);
  for (int64_t box = 1; box < sources.size(); ++box) {
    for (uint64_t left = random() % 3; left > 0; --left)
      sources[box].push_back(static_cast<int64_t>(random() % box));
  }
  return sources;
}

TEST(Arrange, WiresRunDownwardsAndNothingOverlapsABox) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const Arrangement arranged = Arrange(RandomGraph(seed));
    std::map<int64_t, List<int64_t>> middles;
    for (const auto [x, row] : arranged.boxes) {
      for (const int64_t other : middles[row])
        EXPECT_GT(std::abs(x - other), Arrangement::kBoxWidth);
      middles[row].push_back(x);
      EXPECT_GT(x, Arrangement::kBoxWidth / 2);
      EXPECT_LT(x, arranged.width - Arrangement::kBoxWidth / 2);
    }
    for (const Arrangement::Wire& wire : arranged.wires) {
      EXPECT_EQ(arranged.boxes[wire.to].row - arranged.boxes[wire.from].row,
                wire.crossings.size() + 1);
      for (const auto [x, row] : wire.crossings) {
        for (const int64_t box : middles[row])
          EXPECT_GT(std::abs(x - box), Arrangement::kBoxWidth / 2);
      }
    }
  }
}

TEST(Arrange, AChainIsOneColumn) {
  const Arrangement arranged = Arrange({{}, {0}, {1}, {2}});
  EXPECT_EQ(arranged.rows, 4);
  EXPECT_EQ(arranged.boxes[0].x, arranged.boxes[3].x);
}

TEST(Arrange, AWeightSitsJustAboveItsFirstReader) {
  EXPECT_EQ(Arrange({{}, {}, {0}, {2}, {3, 1}, {4, 1}}).boxes[1].row, 2);
}

}  // namespace
}  // namespace liteconv
