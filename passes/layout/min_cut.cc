#include "passes/layout/min_cut.h"

#include <algorithm>
#include <cmath>

namespace liteconv {

int64_t MinCut::AddVertex() {
  outgoing_.emplace_back();
  return outgoing_.size() - 1;
}

void MinCut::AddEdge(int64_t from, int64_t to, double room, double reverse_room) {
  outgoing_[from].push_back(edges_.size());
  edges_.push_back({to, room});
  outgoing_[to].push_back(edges_.size());
  edges_.push_back({from, reverse_room});
}

void MinCut::AddGroup(const Ints& members, double weight) {
  if (members.size() < 2) return;
  if (members.size() == 2) return AddEdge(members[0], members[1], weight, weight);
  // All flow between members has to pass one edge.
  const int64_t in = AddVertex();
  const int64_t out = AddVertex();
  AddEdge(in, out, weight);
  for (const int64_t member : members) {
    AddEdge(member, in, INFINITY);
    AddEdge(out, member, INFINITY);
  }
}

// Each vertex's distance from the source over edges with room, or -1.
Ints MinCut::Levels() const {
  Ints levels(outgoing_.size(), -1);
  levels[kSource] = 0;
  Ints queue = {kSource};
  for (int64_t next = 0; next < queue.size(); ++next) {
    const int64_t from = queue[next];
    for (const int64_t index : outgoing_[from]) {
      const auto [to, room] = edges_[index];
      if (room <= 0 || levels[to] >= 0) continue;
      levels[to] = levels[from] + 1;
      queue.push_back(to);
    }
  }
  return levels;
}

// One phase of Dinic's algorithm: fills every shortest path.
void MinCut::Saturate(const Ints& levels) {
  Ints tried(outgoing_.size(), 0);
  Ints path;
  while (true) {
    const int64_t at = path.empty() ? kSource : edges_[path.back()].to;
    if (at == kSink) {
      double flow = INFINITY;
      for (const int64_t index : path) flow = std::min(flow, edges_[index].room);
      for (const int64_t index : path) {
        edges_[index].room -= flow;
        edges_[index ^ 1].room += flow;
      }
      path.clear();
    } else if (tried[at] == outgoing_[at].size()) {
      if (path.empty()) return;
      ++tried[edges_[path.back() ^ 1].to];
      path.pop_back();
    } else if (const Edge& edge = edges_[outgoing_[at][tried[at]]];
               edge.room > 0 && levels[edge.to] == levels[at] + 1) {
      path.push_back(outgoing_[at][tried[at]]);
    } else {
      ++tried[at];
    }
  }
}

List<char> MinCut::Solve() {
  Ints levels = Levels();
  for (; levels[kSink] >= 0; levels = Levels()) Saturate(levels);
  return levels.Map([](int64_t level) -> char { return level >= 0 ? 1 : 0; });
}

}  // namespace liteconv
