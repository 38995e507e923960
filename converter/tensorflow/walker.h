// Translates the nodes that a tensor needs, operands first.
#pragma once

#include "converter/source/import_failures.h"
#include "converter/tensorflow/model.h"
#include "ir/graph.h"

namespace liteconv::tensorflow {

class Walker {
 public:
  Walker(Model& model, Graph& graph, ImportFailures& failures)
      : model_(model), graph_(graph), failures_(failures) {}

  // Cuts the source graph there.
  void Feed(Endpoint tensor, Value value);
  // No value if the tensor depends on a failure. The walk goes on regardless, to find them all.
  Value Import(Endpoint tensor);
  // Reports what changes a variable while TensorFlow computes `tensors`.
  void RejectAssignments(const List<Endpoint>& tensors);

 private:
  struct Visit {
    Site site;
    List<Endpoint> operands;
    int64_t next = 0;
  };
  struct State {
    bool is_done = false;
    // Empty after a failure.
    Values results;
  };

  void Start(Endpoint tensor);
  void ReportCycle(Site site);
  void ReportUnsupported(Site site);
  Values Translate(const Visit& visit);
  Value ValueOf(Endpoint tensor);

  Model& model_;
  Graph& graph_;
  ImportFailures& failures_;
  Cuts cuts_;
  absl::flat_hash_map<Endpoint, Value> fed_;
  absl::flat_hash_map<int64_t, State> states_;
  // From an output down to the node at hand.
  List<Visit> path_;
  bool has_seen_cycle_ = false;
};

}  // namespace liteconv::tensorflow
