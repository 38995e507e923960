// Which of a signature's assignments change a variable that matters.
#pragma once

#include "converter/tensorflow/graph/source_model.h"
#include "ir/types/type.h"

namespace liteconv::tensorflow {

// What TensorFlow does for one signature.
struct Call {
  List<Endpoint> outputs;
  // The element type and shape of each input. One that could not be imported has none.
  List<std::pair<Endpoint, std::optional<Type>>> inputs;
  List<Site> executed;

  Cuts cuts() const;
};

struct Assignment {
  Site site;
  // Whether a Switch decides if it runs.
  bool is_switched;
};

// Leaves out those in a branch that a constant rules out, those that write back what is there, and
// those of seeds that nothing needs. Every variable counts as a constant, but those `changing`.
List<Assignment> EffectiveAssignments(SourceModel& model, const Call& call,
                                      const List<Site>& changing);

// The nodes of the variables that an assignment changes.
List<Site> VariablesAssignedBy(CallTree& tree, Site assignment);

}  // namespace liteconv::tensorflow
