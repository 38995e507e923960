#include "converter/source/import_failures.h"

#include <algorithm>

#include "ir/base/list.h"

namespace liteconv {

bool ImportFailures::Attempt(absl::FunctionRef<Subject()> subject, absl::FunctionRef<void()> work) {
  try {
    work();
    return true;
  } catch (const AlreadyRecorded&) {
    return false;
  } catch (const Refusal& refusal) {
    const auto [node, introduction] = subject();
    Diagnostic failure =
        Diagnostic::Of({introduction, introduction.empty() ? "" : ": ", refusal.diagnostic()});
    if (failure.code == Code::kCannotConvert) failure.code = Code::kUnsupportedNode;
    if (failure.node.empty()) failure.node = node;
    AddRefusal(failure);
    return false;
  }
}

void ImportFailures::AddUnsupported(const std::string& op, const std::string& node,
                                    std::string_view advice) {
  unsupported_[op].nodes.insert(node);
  unsupported_[op].advice = advice;
}

void ImportFailures::AddRefusal(const Diagnostic& refusal) {
  if (!first_refusal_) first_refusal_ = refusal;
}

void ImportFailures::RefuseIfAny() const {
  if (unsupported_.empty()) {
    if (first_refusal_) Refuse(*first_refusal_);
    return;
  }
  constexpr int64_t kMostNamed = 5;
  std::string text =
      Cat(unsupported_.size(), unsupported_.size() == 1 ? " unsupported op:" : " unsupported ops:");
  for (const auto& [op, found] : unsupported_) {
    const auto nodes = List<std::string>::From(found.nodes);
    const int64_t count = nodes.size();
    text += Cat("\n  ", op, count == 1 ? " at node " : " at nodes ",
                Join(nodes.Sub(0, std::min(count, kMostNamed)).Map(Quote), ", "),
                count > kMostNamed ? Cat(" and ", count - kMostNamed, " more") : "",
                found.advice.empty() ? "" : "; ", found.advice);
  }
  const Message general(Option::kListOps, " lists the supported ops; ", Option::kInputs, " and ",
                        Option::kOutputs, " can cut others off");
  Refuse(Code::kUnsupportedOp, SourceNode{*unsupported_.begin()->second.nodes.begin()}, text, '\n',
         cut_advice_.empty() ? general : cut_advice_, first_refusal_ ? "\nalso, " : "",
         first_refusal_.value_or(Diagnostic()));
}

}  // namespace liteconv
