// Which part of a source model to import.
#pragma once

#include <optional>
#include <string>

#include "ir/types/type.h"

namespace liteconv {

// A size that is left to run time.
inline constexpr int64_t kDynamicSize = -1;

struct InputShape {
  std::string name;
  Ints sizes;
};

template <>
inline constexpr bool kIsOptionItem<InputShape> = true;

struct ImportOptions {
  // Where to cut the graph, in the order of the result. Inferred when empty.
  List<std::string> inputs;
  List<std::string> outputs;
  List<InputShape> shapes;
  // For a SavedModel. By default, every signature of "serve".
  std::string signature;
  List<std::string> tags;
  // Globs for the names of the free sizes that may be 0. The others are taken to be at least 1.
  List<std::string> allow_empty;
  // For a language model's folder: how many positions its cache holds.
  std::optional<int64_t> context;
};

}  // namespace liteconv
