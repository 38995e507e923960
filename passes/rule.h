// A rule is a small named function that returns a node's replacement, or why it declines. It may
// build nodes freely: the driver erases those that end up unused.
#pragma once

#include "ir/graph.h"

namespace liteconv {

class Rewrite {
 public:
  Rewrite(Value replacement) : replacement_{replacement} {}  // NOLINT(google-explicit-constructor)
  explicit Rewrite(Values replacement) : replacement_(std::move(replacement)) {}
  friend Rewrite Decline(std::string_view reason);

  bool declined() const { return replacement_.empty(); }
  const Values& replacement() const { return replacement_; }
  std::string_view reason() const { return reason_; }

 private:
  Rewrite() = default;

  Values replacement_;
  std::string_view reason_;
};

// `reason` must be a literal.
inline Rewrite Decline(std::string_view reason) {
  Rewrite rewrite;
  rewrite.reason_ = reason;
  return rewrite;
}

struct Rule {
  std::string_view name;
  List<const Op*> roots;
  std::function<Rewrite(const Node&)> apply;
};

// At each node, the first rule that does not decline wins.
using Rules = List<Rule>;

// Every op that has `trait`.
List<const Op*> OpsWith(Trait trait);

}  // namespace liteconv
