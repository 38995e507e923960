#include "ir/base/message.h"

namespace liteconv {
namespace {

std::string_view NameInCpp(Option option) {
  using enum Option;
  switch (option) {
    case kAllowEmpty:
      return "import.allow_empty";
    case kBlockSize:
      return "quantize.block_size";
    case kState:
      return "state";
    case kMean:
      return "camera.mean";
    case kStd:
      return "camera.deviation";
    case kLabels:
      return "camera.labels";
    case kTask:
      return "camera.task";
    case kContext:
      return "import.context";
    case kCArray:
      return "c_array";
    case kCalibration:
      return "quantize.calibration";
    case kCpuTail:
      return "platform.cpu_tail";
    case kDisabledRules:
      return "disabled_rules";
    case kExpect:
      return "CheckOptions::expect";
    case kExplainedRules:
      return "explained_rules";
    case kInputScales:
      return "input_scales";
    case kInputTypes:
      return "input_types";
    case kInputs:
      return "import.inputs";
    case kIoType:
      return "quantize.io_type";
    case kKeepFloat:
      return "quantize.keep_float";
    case kListOps:
      return "SupportedOps()";
    case kLiteRtLibrary:
      return "litert_library";
    case kMaxError:
      return "quantize.max_error";
    case kMaxOps:
      return "max_ops";
    case kOutputTypes:
      return "output_types";
    case kOutputs:
      return "import.outputs";
    case kPasses:
      return "passes";
    case kPrintAfter:
      return "print_after";
    case kQuantize:
      return "quantize.mode";
    case kRuntime:
      return "platform.runtime";
    case kSamples:
      return "samples";
    case kShapes:
      return "import.shapes";
    case kSignature:
      return "import.signature";
    case kSvg:
      return "WriteSvg()";
    case kTags:
      return "import.tags";
    case kTarget:
      return "platform.target";
    case kVerify:
      break;
  }
  return "verify";
}

}  // namespace

void Message::Append(Option option) { Append(Setting{option}); }

void Message::Append(const Setting& setting) { mentions_.push_back({text_.size(), setting}); }

void Message::Append(const Message& message) {
  for (const auto& [position, setting] : message.mentions_) {
    mentions_.push_back({text_.size() + position, setting});
  }
  text_ += message.text_;
}

std::vector<Setting> Message::settings() const {
  std::vector<Setting> settings;
  settings.reserve(mentions_.size());
  for (const Mention& mention : mentions_) settings.push_back(mention.setting);
  return settings;
}

std::string Message::Worded(const Wording& wording) const {
  std::string worded;
  size_t done = 0;
  for (const auto& [position, setting] : mentions_) {
    worded.append(text_, done, position - done);
    worded += wording ? wording(setting.option) : Cat('`', NameInCpp(setting.option), '`');
    const std::string& value = setting.value;
    if (!worded.ends_with('=')) {
      if (!value.empty()) worded += ' ' + value;
    } else if (value.empty()) {
      worded.pop_back();
    } else {
      worded += value.starts_with('"') ? value : Cat('"', value, '"');
    }
    done = position;
  }
  return worded.append(text_, done);
}

}  // namespace liteconv
