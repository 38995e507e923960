// Gathers what goes wrong during an import, so that one run lists every unsupported op.
#pragma once

#include <exception>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "ir/base/diagnostic.h"

namespace liteconv {

// Thrown from a branch or a loop body in which a failure was recorded. It ends the translation of
// the node that owns that subgraph, and ImportFailures::Attempt() records nothing more for it.
struct AlreadyRecorded : std::exception {};

// The part of the source model that an importer is working on.
struct Subject {
  // The name of the node, input or tensor.
  std::string node;
  // How a message introduces it, such as `node "a", Add(f32[2], i32[2])`. May be empty.
  std::string introduction;
};

// An importer records a node's failure, skips the node's users, and goes on.
class ImportFailures {
 public:
  // Runs `work`, and returns whether it succeeded. If it refuses, that is recorded as a failure of
  // `subject`, with the code kUnsupportedNode unless the refusal has a narrower one.
  bool Attempt(absl::FunctionRef<Subject()> subject, absl::FunctionRef<void()> work);

  // `advice` says what to do about this op, if there is something particular.
  void AddUnsupported(const std::string& op, const std::string& node, std::string_view advice = "");
  // Only the first is reported, since later ones may follow from it.
  void AddRefusal(const Diagnostic& refusal);

  // Says where to cut the unsupported ops off, in place of how to. Only the first counts.
  void SetCutAdvice(const Message& advice) {
    if (cut_advice_.empty()) cut_advice_ = advice;
  }
  // Lists all unsupported ops, and then the first refusal.
  void RefuseIfAny() const;

 private:
  struct Unsupported {
    std::set<std::string> nodes;
    std::string advice;
  };

  std::map<std::string, Unsupported> unsupported_;
  std::optional<Diagnostic> first_refusal_;
  Message cut_advice_;
};

}  // namespace liteconv
