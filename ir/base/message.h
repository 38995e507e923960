// Text for the user that may mention options. The library cannot know whether its caller has flags,
// keywords or fields, so a mention stays data until the front end words it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ir/base/formatting.h"

namespace liteconv {

// What a user can set or ask for.
enum class Option {
  kCArray,
  kCalibration,
  kCpuTail,
  kDisabledRules,
  kExpect,
  kExplainedRules,
  kInputScales,
  kInputTypes,
  kInputs,
  kIoType,
  kKeepFloat,
  kListOps,
  kLiteRtLibrary,
  kMaxOps,
  kOutputTypes,
  kOutputs,
  kPasses,
  kPrintAfter,
  kQuantize,
  kRuntime,
  kSamples,
  kShapes,
  kSignature,
  kSvg,
  kTags,
  kTarget,
  kVerify,
  kAllowEmpty,
  kMaxError,
  kBlockSize,
  kContext,
  kState,
  kMean,
  kStd,
  kLabels,
  kTask,
};

// An option, perhaps with a value to give it.
struct Setting {
  Option option;
  std::string value;
};

// What a front end calls an option. Without one, options are named as in the C++ interface. A name
// that ends in "=" is a keyword, whose value follows as a string.
using Wording = std::function<std::string(Option)>;

class Message {
 public:
  Message() = default;
  // A part is an Option, a Setting, a Message, or anything that Cat() takes.
  template <typename... Parts>
  explicit Message(const Parts&... parts) {
    (Append(parts), ...);
  }

  template <typename Part>
  void Append(const Part& part) {
    AppendText(text_, part);
  }
  void Append(Option option);
  void Append(const Setting& setting);
  void Append(const Message& message);

  bool empty() const { return text_.empty() && mentions_.empty(); }
  // The options that it mentions, in order.
  std::vector<Setting> settings() const;
  std::string Worded(const Wording& wording) const;

 private:
  struct Mention {
    size_t position;
    Setting setting;
  };

  std::string text_;
  std::vector<Mention> mentions_;
};

template <typename Range>
Message JoinMessages(const Range& messages, std::string_view separator) {
  Message all;
  for (const Message& message : messages) {
    if (!all.empty()) all.Append(separator);
    all.Append(message);
  }
  return all;
}

}  // namespace liteconv
