#include "converter/inspect/arrangement.h"

#include <algorithm>

namespace liteconv {
namespace {

using Indices = List<int64_t>;

constexpr int64_t kLongestWire = 48;
constexpr int64_t kGap = 16;

// A box, or the place where the wires from one box cross a row.
struct Item {
  int64_t row = 0, width = 0;
  Indices above, below;
  int64_t x = 0;
};

// As high as its sources allow; but a box without any, such as an input, just above its readers.
Indices RowsOf(const List<Indices>& sources) {
  Indices rows(sources.size(), 0);
  for (int64_t box = 0; box < rows.size(); ++box) {
    for (const int64_t source : sources[box]) rows[box] = std::max(rows[box], rows[source] + 1);
  }
  for (int64_t box = 0; box < rows.size(); ++box) {
    for (const int64_t source : sources[box]) {
      if (sources[source].empty()) rows[source] = std::max(rows[source], rows[box] - 1);
    }
  }
  for (int64_t box = 0; box < rows.size(); ++box) {
    for (const int64_t source : sources[box]) rows[source] = std::min(rows[source], rows[box] - 1);
  }
  return rows;
}

// Moves a row's items towards the mean of their `neighbours`, without overlap.
void Settle(List<Item>& items, Indices& row, Indices Item::*neighbours) {
  for (const int64_t i : row) {
    const Indices& pulls = items[i].*neighbours;
    int64_t sum = 0;
    for (const int64_t other : pulls) sum += items[other].x;
    if (!pulls.empty()) items[i].x = sum / pulls.size();
  }
  std::ranges::stable_sort(row, {}, [&](int64_t i) { return items[i].x; });
  // Pushing only to the right would drift, so each item takes the mean of both ways.
  const auto apart = [&](int64_t i) {
    return (items[row[i]].width + items[row[i + 1]].width) / 2 + kGap;
  };
  Indices right = row.Map([&](int64_t i) { return items[i].x; });
  Indices left = right;
  for (int64_t i = 1; i < row.size(); ++i)
    right[i] = std::max(right[i], right[i - 1] + apart(i - 1));
  for (int64_t i = row.size() - 2; i >= 0; --i) left[i] = std::min(left[i], left[i + 1] - apart(i));
  for (int64_t i = 0; i < row.size(); ++i) items[row[i]].x = (left[i] + right[i]) >> 1;
}

void Place(List<Item>& items, int64_t row_count) {
  List<Indices> rows(row_count);
  for (int64_t i = 0; i < items.size(); ++i) rows[items[i].row].push_back(i);
  constexpr int kRounds = 3;
  for (int round = 0; round < kRounds; ++round) {
    for (int64_t i = row_count - 1; round > 0 && i >= 0; --i) Settle(items, rows[i], &Item::below);
    for (Indices& row : rows) Settle(items, row, &Item::above);
  }
  int64_t leftmost = INT64_MAX;
  for (const Item& item : items) leftmost = std::min(leftmost, item.x - item.width / 2);
  for (Item& item : items) item.x += kGap - leftmost;
}

}  // namespace

Arrangement Arrange(const List<Indices>& sources) {
  List<Item> items = RowsOf(sources).Map([](int64_t row) {
    return Item{row, Arrangement::kBoxWidth};
  });
  const auto join = [&](int64_t upper, int64_t lower) {
    items[upper].below.push_back(lower);
    items[lower].above.push_back(upper);
  };
  Arrangement arrangement;
  // By box, the crossings of its wires from the next row down. Its readers share them.
  List<Indices> lanes(sources.size());
  for (int64_t box = 0; box < sources.size(); ++box) {
    arrangement.rows = std::max(arrangement.rows, items[box].row + 1);
    for (const int64_t source : sources[box]) {
      const int64_t between = items[box].row - items[source].row - 1;
      if (between > kLongestWire) continue;
      Indices& lane = lanes[source];
      while (lane.size() < between) {
        items.push_back({items[source].row + lane.size() + 1});
        join(lane.empty() ? source : lane.back(), items.size() - 1);
        lane.push_back(items.size() - 1);
      }
      join(between == 0 ? source : lane[between - 1], box);
      arrangement.wires.push_back({source, box});
    }
  }
  Place(items, arrangement.rows);

  const auto point = [](const Item& item) { return Arrangement::Point{item.x, item.row}; };
  arrangement.boxes = items.Sub(0, sources.size()).Map(point);
  for (Arrangement::Wire& wire : arrangement.wires) {
    const int64_t between = items[wire.to].row - items[wire.from].row - 1;
    for (const int64_t i : lanes[wire.from].Sub(0, between))
      wire.crossings.push_back(point(items[i]));
  }
  for (const Item& item : items)
    arrangement.width = std::max(arrangement.width, item.x + item.width / 2 + kGap);
  return arrangement;
}

}  // namespace liteconv
