// Inputs on which a rewrite that tame numbers cannot fault shows its fault.
#pragma once

#include <optional>
#include <string>

#include "converter/check/reference.h"

namespace liteconv {

struct HardRun {
  // Such as "with free sizes of 1".
  std::string description;
  Reference reference;
};

// One run for each kind of hard input that the source takes. `tame` are inputs that it runs on.
List<HardRun> RecordHardRuns(const Graph& graph, const List<Tensor>& tame);

// The run's reference, with tolerances that are wider by what rounding alone does to the source's
// outputs. Empty if that can tip an integer output or make a NaN, so that no file can be judged.
std::optional<Reference> AllowingForRounding(const Graph& graph, Reference reference);

}  // namespace liteconv
