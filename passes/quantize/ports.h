// Which of a graph's float inputs and outputs the file has as integers.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "ir/graph.h"
#include "ir/ops/leaves.h"

namespace liteconv {

struct IntegerPorts {
  // The type of those that are not named below.
  std::optional<DType> others;
  // By name. An empty type keeps one in float.
  std::map<std::string, std::optional<DType>> inputs, outputs;

  std::optional<DType> TypeOf(const Node& port) const {
    const auto& named = port.Is(ops::kInput) ? inputs : outputs;
    const auto found = named.find(port.name());
    return found == named.end() ? others : found->second;
  }

  bool any() const {
    const auto is_integer = [](const auto& entry) { return entry.second.has_value(); };
    return others || std::ranges::any_of(inputs, is_integer) ||
           std::ranges::any_of(outputs, is_integer);
  }
};

}  // namespace liteconv
