// A GraphDef seen as if its function calls were inlined. A call is only opened when it is asked
// for.
#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "converter/tensorflow/proto/values.h"

namespace liteconv::tensorflow {

// "node", "node:1" or "^node"; inside a function also "node:argument:1".
struct TensorName {
  explicit TensorName(std::string_view text);

  std::string_view node, argument;
  int64_t index = 0;
  bool is_control = false;
};

// The nodes that run functions as their branches, or as the condition and body of a loop.
bool IsIf(const std::string& op);
bool IsCase(const std::string& op);
bool IsWhile(const std::string& op);

struct Frame;

// A node in one particular call of its function.
struct Site {
  const Frame* frame = nullptr;
  int index = 0;

  const proto::NodeDef& def() const;
  const std::string& op() const { return def().op(); }
  // Dense over the whole tree.
  int64_t id() const;
  // With the scopes of the calls around it.
  std::string name() const;
};

// One output of a node.
struct Endpoint {
  Site site;
  int64_t output = 0;

  friend bool operator==(Endpoint a, Endpoint b) {
    return a.site.id() == b.site.id() && a.output == b.output;
  }
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, Endpoint endpoint) {
    return Hash::combine(std::move(hash), endpoint.site.id(), endpoint.output);
  }
};

using Cuts = absl::flat_hash_set<Endpoint>;

// The nodes of the graph or of a function, with their positions by name.
struct Body {
  Body(const google::protobuf::RepeatedPtrField<proto::NodeDef>& nodes,
       const proto::FunctionDef* function);

  const google::protobuf::RepeatedPtrField<proto::NodeDef>& nodes;
  const proto::FunctionDef* function;
  absl::flat_hash_map<std::string_view, int> node_positions, argument_positions;
};

// The graph, or one call of a function.
struct Frame {
  const Body& body;
  Site caller;
  int64_t depth = 0;
  int64_t first_id = 0;

  List<Site> sites() const;
};

// Other operands for some nodes, by which effects become plain flow of data.
struct Rewiring {
  // By the node's id.
  absl::flat_hash_map<int64_t, List<Endpoint>> operands;
  // What a branch or a loop's body yields after its own results.
  absl::flat_hash_map<const Frame*, List<Endpoint>> more_results;
};

class CallTree {
 public:
  CallTree(const ProtoFile& file, const proto::GraphDef& graph);

  const Frame& root() const { return frames_.front(); }
  // One more than the highest id so far.
  int64_t id_limit() const { return id_limit_; }
  // Holds for all that follows, in place of the last one.
  void Rewire(Rewiring rewiring) { rewiring_ = std::move(rewiring); }

  // Null unless the node calls a function.
  const Frame* Callee(Site site);

  // An If's else and then, a Case's branches, or a While's condition and body. Empty for others.
  const List<const Frame*>& Subroutines(Site site);

  // Leaves a function through its arguments, but does not enter one. Inside a While, the node's
  // own outputs stand for the loop's variables.
  Endpoint Find(const Frame& frame, std::string_view name) const;
  // The data operands.
  List<Endpoint> Operands(Site site) const;
  // The data operands and the control inputs.
  List<Endpoint> Inputs(Site site) const;
  Endpoint Result(const Frame& callee, int64_t output) const;
  int64_t ResultCount(const Frame& callee) const;
  // What a call's output is inside the function. Stops at a cut.
  Endpoint Enter(Endpoint endpoint, const Cuts& cuts);

  // The nodes whose values `ends` need.
  List<Site> Needed(const List<Endpoint>& ends, const Cuts& cuts) {
    return Reach(ends, cuts, false);
  }
  // All that TensorFlow would run: also the control inputs, and the whole of each function.
  List<Site> Executed(const List<Endpoint>& ends, const Cuts& cuts) {
    return Reach(ends, cuts, true);
  }

 private:
  int64_t FirstOutput(const std::string& op, std::string_view argument) const;
  const Frame* Open(Site caller, const std::string& function_name);
  List<Site> Reach(List<Endpoint> pending, const Cuts& cuts, bool with_effects);

  const ProtoFile& file_;
  // Without their nodes, which are only parsed for a call.
  absl::flat_hash_map<std::string_view, const proto::FunctionDef*> functions_;
  absl::node_hash_map<const proto::FunctionDef*, Body> bodies_;
  std::deque<Frame> frames_;
  absl::flat_hash_map<int64_t, const Frame*> callees_;
  absl::node_hash_map<int64_t, List<const Frame*>> subroutines_;
  Rewiring rewiring_;
  int64_t id_limit_ = 0;
};

}  // namespace liteconv::tensorflow
