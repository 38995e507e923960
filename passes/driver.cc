#include "passes/driver.h"

#include <algorithm>
#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/hash/hash.h"
#include "ir/build.h"
#include "ir/ops/leaves.h"

namespace liteconv {
namespace {

constexpr int64_t kRewritesPerNode = 200;
constexpr int64_t kSpareRewrites = 100'000;
constexpr int64_t kFewUses = 8;

// A 1 in place of a dynamic size would broadcast where the original does not.
bool GainsUnitSize(const Type& replacement, const Type& original) {
  for (int64_t axis = 0; axis < std::min(replacement.rank(), original.rank()); ++axis) {
    if (replacement.shape[axis] == 1 && original.shape[axis] != 1) return true;
  }
  return false;
}

// Stricter than compatibility: a new 1 is the mark of a lost broadcast.
bool CanStandFor(const Type& replacement, const Type& original) {
  return AreCompatible(replacement, original) && !GainsUnitSize(replacement, original);
}

// A branch or a loop that is built again may turn out to yield a size of 1 where it had a dynamic
// one. That is no fault of the rule, so the rewrite is dropped instead of reported.
Rewrite UnlessSizeBecomesOne(const Node& node, Rewrite rewrite) {
  if (rewrite.declined() || node.attrs().subgraphs().empty()) return rewrite;
  for (const Value result : node.results()) {
    if (GainsUnitSize(rewrite.replacement()[result.index()].type(), result.type())) {
      return Decline("a dynamic size would become 1");
    }
  }
  return rewrite;
}

using RulesByRoot = absl::flat_hash_map<const Op*, List<const Rule*>>;

// NOLINTBEGIN(misc-no-recursion): as deep as subgraphs nest, which is limited.
class Driver {
 public:
  // `graph` is `whole` or a subgraph inside it.
  Driver(Graph& graph, const Graph& whole, const RulesByRoot& rules, const PassOptions& options)
      : graph_(graph), whole_(whole), options_(options), rules_(rules) {}

  bool Run() {
    graph_.EraseUnused();
    rewrites_left_ = graph_.id_limit() * kRewritesPerNode + kSpareRewrites;
    // A change only requeues its neighbours, and patterns reach further: sweep until none applies.
    // The direction alternates, so that a chain of changes takes one sweep whichever way it runs.
    for (int64_t before = -1, sweep = 0; before != changes_; ++sweep) {
      before = changes_;
      List<Node*> order = graph_.InOrder();
      if (sweep % 2 == 1) std::ranges::reverse(order);
      for (Node* node : std::views::reverse(order)) Push(*node);
      while (!stack_.empty()) {
        Node& node = *stack_.back();
        stack_.pop_back();
        queued_[node.id()] = 0;
        if (!node.is_erased()) Visit(node);
      }
    }
    return changes_ > 0;
  }

 private:
  void Push(Node& node) {
    if (node.id() >= queued_.size()) queued_.resize(graph_.id_limit());
    if (std::exchange(queued_[node.id()], 1) == 0) stack_.push_back(&node);
  }

  bool IsQueued(const Node& node) const {
    return node.id() < queued_.size() && queued_[node.id()] != 0;
  }

  void Visit(Node& node) {
    if (node.Is(ops::kInput) || node.Is(ops::kOutput)) return;
    if (node.is_unused()) return Erase(node);
    for (const Subgraph& subgraph : node.attrs().subgraphs()) {
      const bool is_new = finished_.insert(subgraph).second;
      if (is_new && Driver(*subgraph, whole_, rules_, options_).Run()) ++changes_;
    }
    graph_.set_origin(node.name());
    if (Try("fold", node, [](const Node& each) { return Rewrite(Fold(each)); })) return;
    if (const Node* twin = FindTwin(node)) return Replace(node, twin->results());
    const auto rules = rules_.find(&node.op());
    if (rules == rules_.end()) return;
    for (const Rule* rule : rules->second) {
      if (Try(rule->name, node, rule->apply)) return;
    }
  }

  template <typename Apply>
  bool Try(std::string_view name, Node& node, const Apply& apply) {
    const int64_t first_new = graph_.id_limit();
    const Rewrite rewrite = InContext([&] { return At(node); },
                                      [&] { return UnlessSizeBecomesOne(node, apply(node)); });
    if (options_.after_attempt) options_.after_attempt({name, node, rewrite.reason()});
    if (!rewrite.declined()) {
      Check(name, node, rewrite.replacement());
      Replace(node, rewrite.replacement());
    }
    for (int64_t id = graph_.id_limit() - 1; id >= first_new; --id) {
      Node& built = graph_.node(id);
      if (built.is_erased()) continue;
      rewrite.declined() || built.is_unused() ? graph_.Erase(built) : Push(built);
    }
    if (!rewrite.declined() && options_.after_rule) options_.after_rule(name, whole_);
    return !rewrite.declined();
  }

  void Check(std::string_view rule, const Node& node, const Values& replacement) {
    const auto fail = [&](const auto&... what) {
      ThrowInternalError({"rule ", rule, what..., " at ", At(node),
                          Advice("try ", Setting{Option::kDisabledRules, std::string(rule)})});
    };
    if (--rewrites_left_ < 0) fail(" does not converge");
    const Values results = node.results();
    for (int64_t i = 0; i < results.size(); ++i) {
      if (!CanStandFor(replacement[i].type(), results[i].type())) {
        fail(" replaced ", results[i].type(), " by ", replacement[i].type());
      }
      if (replacement[i] == results[i]) fail(" returned its root");
    }
  }

  void Replace(Node& node, const Values& replacement) {
    ++changes_;
    for (const Value result : node.results()) {
      for (const Use use : result.uses()) Push(*use.user);
      graph_.ReplaceUses(result, replacement[result.index()]);
    }
    Erase(node);
  }

  // Erases eagerly, since rules count uses.
  void Erase(Node& root) {
    List<Node*> dying = {&root};
    while (!dying.empty()) {
      Node& node = *dying.back();
      dying.pop_back();
      if (node.is_erased()) continue;
      const Values operands = node.operands();
      graph_.Erase(node);
      for (const Value operand : operands) {
        if (operand.node().is_unused()) dying.push_back(&operand.node());
      }
    }
  }

  // For merging common subexpressions: a node that was visited and computes the same.
  const Node* FindTwin(Node& node) {
    if (node.op().Has(kRandom)) return nullptr;
    const auto is_twin = [&](const Node* other) {
      return other != &node && other->Is(node.op()) && other->operands() == node.operands() &&
             other->attrs() == node.attrs();
    };
    // A twin uses the same operands, and a short list of uses is quicker to search than the table.
    for (const Value operand : node.operands()) {
      if (operand.uses().size() > kFewUses) continue;
      for (const Use use : operand.uses()) {
        if (is_twin(use.user) && !IsQueued(*use.user)) return use.user;
      }
      return nullptr;
    }
    // Which hashes collide depends on addresses, so a node must never push another out of the
    // table. One whose operands have changed simply fails the comparison.
    auto& alike = seen_[absl::HashOf(&node.op(), node.operands(), node.attrs().Hash())];
    const auto is_obsolete = [&](const Node* each) { return each == &node || each->is_erased(); };
    alike.erase(std::remove_if(alike.begin(), alike.end(), is_obsolete), alike.end());
    if (const auto* twin = std::ranges::find_if(alike, is_twin); twin != alike.end()) return *twin;
    alike.push_back(&node);
    return nullptr;
  }

  Graph& graph_;
  const Graph& whole_;
  const PassOptions& options_;
  const RulesByRoot& rules_;
  absl::flat_hash_set<Subgraph> finished_;
  absl::flat_hash_map<size_t, absl::InlinedVector<Node*, 1>> seen_;
  List<Node*> stack_;
  List<char> queued_;
  int64_t rewrites_left_ = 0;
  int64_t changes_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

List<const Op*> OpsWith(Trait trait) {
  return AllOps().Filter([&](const Op* op) { return op->Has(trait); });
}

bool ApplyRules(Graph& graph, const Rules& rules, const PassOptions& options) {
  RulesByRoot by_root;
  for (const Rule& rule : rules) {
    if (!options.IsEnabled(rule.name)) continue;
    for (const Op* root : rule.roots) by_root[root].push_back(&rule);
  }
  return Driver(graph, graph, by_root, options).Run();
}

}  // namespace liteconv
