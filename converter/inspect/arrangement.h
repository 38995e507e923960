// Places the boxes of a graph in rows, so that every wire runs downwards and around the boxes.
#pragma once

#include "ir/base/list.h"

namespace liteconv {

struct Arrangement {
  struct Point {
    // The middle of a box or a wire, in pixels from the left.
    int64_t x, row;
  };
  struct Wire {
    int64_t from, to;
    // Where it crosses each row between its ends.
    List<Point> crossings;
  };

  static constexpr int64_t kBoxWidth = 208;

  List<Point> boxes;
  // A wire that would cross very many rows is left out: no eye could follow it.
  List<Wire> wires;
  int64_t width = 0, rows = 0;
};

// `sources` has for each box the earlier ones that it reads.
Arrangement Arrange(const List<List<int64_t>>& sources);

}  // namespace liteconv
