#include "tools/cli/terminal.h"

#include <chrono>
#include <iostream>
#include <mutex>

#include "converter/support/console.h"
#include "converter/support/printable.h"

namespace liteconv::cli {

std::string FlagOf(Option option) {
  using enum Option;
  switch (option) {
    case kAllowEmpty:
      return "--allow-empty";
    case kBlockSize:
      return "--block-size";
    case kState:
      return "--state";
    case kMean:
      return "--mean";
    case kStd:
      return "--std";
    case kLabels:
      return "--labels";
    case kTask:
      return "--task";
    case kContext:
      return "--context";
    case kCArray:
      return "--c-array";
    case kCalibration:
      return "--calibration";
    case kCpuTail:
      return "--cpu-tail";
    case kDisabledRules:
      return "--disable";
    case kExpect:
      return "--expect";
    case kExplainedRules:
      return "--explain";
    case kInputScales:
      return "--mean_values and --std_dev_values";
    case kInputTypes:
      return "--input-type";
    case kInputs:
      return "--inputs";
    case kIoType:
      return "--io-type";
    case kKeepFloat:
      return "--keep-float";
    case kListOps:
      return "`liteconv ops`";
    case kLiteRtLibrary:
      return "--litert-library";
    case kMaxError:
      return "--max-error";
    case kMaxOps:
      return "--max-op";
    case kOutputTypes:
      return "--output-type";
    case kOutputs:
      return "--outputs";
    case kPasses:
      return "--passes";
    case kPrintAfter:
      return "--print-after";
    case kQuantize:
      return "--quantize";
    case kRuntime:
      return "--runtime";
    case kSamples:
      return "--samples";
    case kShapes:
      return "--shape";
    case kSignature:
      return "--signature";
    case kSvg:
      return "--svg";
    case kTags:
      return "--tags";
    case kTarget:
      return "--target";
    case kVerify:
      break;
  }
  return "--verify";
}

namespace {

// One line that is written over, and gone when its stage ends. A run's first second shows none.
class ProgressLine {
 public:
  void Show(std::string_view stage, int64_t done, int64_t total) {
    if (Clock::now() < silent_until_) return;
    const std::string line = done < total ? Cat(stage, ' ', done * 100 / total, '%') : "";
    const std::scoped_lock lock(mutex_);
    if (line != shown_) std::cerr << "\r\x1b[K" + line;
    shown_ = line;
  }

  void Clear() { Show("", 0, 0); }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point silent_until_ =
      HasTerminal() ? Clock::now() + std::chrono::seconds(1) : Clock::time_point::max();
  std::mutex mutex_;
  std::string shown_;
};

}  // namespace

Host TerminalHost() {
  const auto line = std::make_shared<ProgressLine>();
  // The commands print errors and notes themselves, from their results.
  const auto show_remark = [line](const Diagnostic& diagnostic) {
    if (diagnostic.severity() != Severity::kRemark) return;
    line->Clear();
    std::cerr << Printable(diagnostic.Whole().Worded(FlagOf)) + '\n';
  };
  return {.wording = FlagOf,
          .progress = std::bind_front(&ProgressLine::Show, line),
          .report = show_remark};
}

}  // namespace liteconv::cli
