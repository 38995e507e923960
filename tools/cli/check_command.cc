#include "tools/cli/check_command.h"

#include <algorithm>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "converter/guard.h"
#include "converter/support/disk.h"
#include "converter/support/paths.h"
#include "tools/cli/reports.h"

namespace liteconv::cli {
namespace {

std::optional<int64_t> ParseSize(const std::string& text) {
  const std::map<std::string, double> units = {{"", 1},         {"b", 1},       {"kb", 1e3},
                                               {"mb", 1e6},     {"gb", 1e9},    {"kib", 0x1p10},
                                               {"mib", 0x1p20}, {"gib", 0x1p30}};
  const size_t end = std::min(text.find_first_not_of("0123456789. "), text.size());
  const auto unit = units.find(absl::AsciiStrToLower(text.substr(end)));
  double number = 0;
  if (unit == units.end() || !absl::SimpleAtod(text.substr(0, end), &number)) return std::nullopt;
  return static_cast<int64_t>(std::min(number * unit->second + 1e-3, 0x1p62));
}

absl::Status ParseBudgets(const CheckFlags& check, CheckOptions& options) {
  if (!check.max_size.empty()) {
    options.max_bytes = ParseSize(check.max_size);
    if (!options.max_bytes)
      return Wrong("--max-size ", Quote(check.max_size), " is not like 4MB, 512KiB or 100000");
  }
  for (const std::string& flag : check.max_ops) {
    const size_t equals = flag.rfind('=');
    int64_t most = 0;
    if (equals == std::string::npos || !absl::SimpleAtoi(flag.substr(equals + 1), &most) ||
        most < 0)
      return Wrong("--max-op ", Quote(flag), " is not like TRANSPOSE=0");
    if (!options.max_ops.emplace(flag.substr(0, equals), most).second)
      return Wrong("--max-op names ", Quote(flag.substr(0, equals)), " twice");
  }
  if (check.tolerance.empty()) return absl::OkStatus();
  double& tolerance = options.tolerance.emplace();
  if (!absl::SimpleAtod(check.tolerance, &tolerance) || !(tolerance >= 0 && tolerance < 1))
    return Wrong("--tolerance ", Quote(check.tolerance), " is not a fraction like 0.01");
  return check.expect.empty() ? Wrong("--tolerance needs --expect") : absl::OkStatus();
}

// `check --json a.onnx b.onnx` takes a model for the report's name.
absl::Status RequireReportName(std::string_view flag, const std::string& path) {
  const List<std::string> inputs = {".tflite", ".onnx", ".pb", ".pbtxt", ".npz"};
  if (!inputs.Contains(ExtensionOf(path))) return absl::OkStatus();
  return Wrong(flag, " names the report to write, and would overwrite ", Quote(path));
}

absl::Status PlanReports(const CheckFlags& check, const ConvertOptions& options, RunFiles& files) {
  return RunGuarded(options.host, {}, [&](Files& /*files*/) {
    for (const std::string& model : check.models) files.Protect(model, "a model");
    for (const std::string& path : options.quantize.CalibrationFiles()) {
      files.Protect(path, "the calibration samples");
    }
    files.Protect(check.expect, "the recorded runs");
    files.Protect(check.baseline, "the baseline");
    files.Protect(check.litert_library, "the runtime's library");
    files.Plan(check.junit, Message("--junit"));
    files.Plan(check.json, Message("--json"));
  });
}

// A model that fails early has not opened the files with its weights, so they are not protected.
// They are told from an older report or a log by not being text.
void ProtectIfBinary(const std::string& path, RunFiles& files) {
  constexpr size_t kExamined = 4096;
  std::string head;
  if (FailureOf([&] { head = disk::Read(path).text().substr(0, kExamined); })) return;
  // Tabs, line ends and a terminal's escapes all come later in ASCII.
  if (std::ranges::any_of(head, [](unsigned char byte) { return byte < '\a'; })) {
    files.Protect(path, "a binary file, which may hold the weights of a model that failed");
  }
}

absl::Status WriteReports(const CheckFlags& check, const List<CheckReport>& reports,
                          RunFiles& files) {
  const bool has_failure = reports.Any([](const CheckReport& each) { return each.failures() > 0; });
  return RunGuarded({}, {}, [&](Files& /*files*/) {
    const auto write = [&](const char* flag, const std::string& path, const std::string& text) {
      if (has_failure) ProtectIfBinary(path, files);
      if (!path.empty()) InContext([&] { return flag; }, [&] { files.Write(path, text); });
    };
    write("--junit", check.junit, ToJunit(reports));
    write("--json", check.json, ToJson(reports));
    files.Publish();
  });
}

}  // namespace

int CheckCommand(const CheckFlags& check, const ModelFlags& flags) {
  const absl::StatusOr<ConvertOptions> convert = ToOptions(flags);
  if (!convert.ok()) return Fail(convert.status());
  CheckOptions options{.convert = *convert,
                       .expect = check.expect,
                       .baseline = check.baseline,
                       .litert_library = check.litert_library};
  absl::Status status = ParseBudgets(check, options);
  status.Update(RequireReportName("--junit", check.junit));
  status.Update(RequireReportName("--json", check.json));
  const std::shared_ptr<RunFiles> files = NewRunFiles();
  options.convert.host.files = files;
  if (status.ok()) status = PlanReports(check, options.convert, *files);
  if (!status.ok()) return Fail(status);

  const auto reports = CheckModels(List<std::string>::From(check.models), options);
  if (!reports.ok()) return Fail(reports.status());
  ConsoleBeside({check.junit, check.json}) << ToText(*reports) << std::flush;
  status = WriteReports(check, *reports, *files);
  if (!status.ok()) return Fail(status);
  const bool passed = reports->All([](const CheckReport& each) { return each.failures() == 0; });
  return passed ? Flush() : kRefused;
}

}  // namespace liteconv::cli
