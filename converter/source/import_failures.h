// Gathers what goes wrong during an import, so that one run lists every unsupported op.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace liteconv {

// An importer records a node's failure, skips the node's users, and goes on.
class ImportFailures {
 public:
  // `advice` says what to do about this op, if there is something particular.
  void AddUnsupported(const std::string& op, const std::string& node, std::string_view advice = "");
  // Only the first is reported, since later ones may follow from it.
  void AddRefusal(const std::string& message);

  void RefuseIfAny() const;

 private:
  struct Unsupported {
    std::set<std::string> nodes;
    std::string advice;
  };

  std::map<std::string, Unsupported> unsupported_;
  std::string first_refusal_;
};

}  // namespace liteconv
