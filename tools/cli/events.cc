#include "tools/cli/events.h"

#include <algorithm>
#include <atomic>
#include <iostream>
#include <nlohmann/json.hpp>

#include "converter/support/printable.h"
#include "tools/cli/terminal.h"

namespace liteconv::cli {
namespace {

// One write, so that the lines of several threads do not mix.
void Emit(const nlohmann::json& event) { std::cerr << event.dump() + '\n'; }

std::string KeywordOf(Option option) {
  std::string flag = FlagOf(option);
  if (option == Option::kListOps || option == Option::kInputScales) return flag;
  std::ranges::replace(flag, '-', '_');
  return flag.substr(2) + '=';
}

void EmitDiagnostic(const Wording& wording, const Diagnostic& diagnostic) {
  const List<const char*> severities = {"error", "warning", "note", "remark"};
  Emit({{"event", "diagnostic"},
        {"code", ToString(diagnostic.code)},
        {"severity", severities[static_cast<int>(diagnostic.severity())]},
        {"node", Printable(diagnostic.node)},
        {"message", Printable(diagnostic.Whole().Worded(wording), true)}});
}

}  // namespace

Host EventHost(bool names_flags) {
  const Wording wording = names_flags ? FlagOf : KeywordOf;
  const auto last = std::make_shared<std::atomic<int64_t>>(-1);
  const auto emit_progress = [last](std::string_view stage, int64_t done, int64_t total) {
    const int64_t percent = done < total ? done * 100 / total : 100;
    if (last->exchange(percent) != percent)
      Emit({{"event", "progress"}, {"stage", stage}, {"percent", percent}});
  };
  return {.wording = wording,
          .progress = emit_progress,
          .report = std::bind_front(EmitDiagnostic, wording)};
}

void ReportAsEvent(const ConvertSummary& summary) {
  Emit({{"event", "converted"},
        {"ops", summary.ops},
        {"bytes", summary.bytes},
        {"min_runtime_version", summary.min_runtime_version}});
}

}  // namespace liteconv::cli
