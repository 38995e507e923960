// Everything that liteconv tells its user: errors, warnings and notes, as data.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "ir/base/message.h"

namespace liteconv {

// The kind of a diagnostic. Programs rely on the names that ToString() gives, so none ever changes.
// docs/diagnostics.md lists them.
enum class Code {
  // A refusal of no narrower kind.
  kCannotConvert,
  // The options are wrong for any model.
  kInvalidOption,
  // The options do not fit this model, or it needs one that is missing.
  kOptionMismatch,
  kUnreadableFile,
  kUnwritableFile,
  kUnknownFormat,
  kDamagedFile,
  kUnsupportedOp,
  // The op is supported, but not with these operands or attributes.
  kUnsupportedNode,
  kNeedsFixedSize,
  kNoKernel,
  kPlatformLimit,
  kOverLimit,
  kBadSamples,
  kValuesDiffer,
  kOverBudget,
  kInterfaceChanged,
  kToolFailed,
  kOutOfMemory,
  kInternalError,

  kDisparateRanges,
  kFloat16Overflow,

  kClampedInfinity,
  kComputedInFloat32,
  kLeftInFloat,
  kLeftOnCpu,
  kQuantizationError,
  kUnsafeOnGpu,
  kVerified,

  kRuleFired,
  kRuleDeclined,
  kRuleNotTried,

  kChosenPrecisions,
  kLanguageModel,
  kNoChatTemplate,
  kWidenedWeights,
  kState,
  kUnreadState,
  kRandomNumbers,
  kAmbiguousOp,
  kCamera,
  kCalibrationFiles,
};

// A remark is only made on request.
enum class Severity { kError, kWarning, kNote, kRemark };

// Such as "unsupported-op".
std::string ToString(Code code);
Severity SeverityOf(Code code);

// The part of a diagnostic that says what to do.
struct Advice : Message {
  template <typename... Parts>
  explicit Advice(const Parts&... parts) : Message(parts...) {}
};

// The part that says which node of the source is meant. It adds no text.
struct SourceNode {
  std::string name;
};

// The part that says which dynamic sizes would have to be fixed. It adds no text.
struct FreeSizes {
  // Empty if they are not known.
  std::vector<std::string> symbols;
  // Whether any depends on the inputs' values rather than on their shapes.
  bool depend_on_values = false;
};

class DiagnosticPart;

struct Diagnostic {
  Code code = Code::kCannotConvert;
  // Empty if it is about no one node.
  std::string node;
  Message text;
  Message advice;
  std::optional<FreeSizes> free_sizes;

  // A part is a Code, an Advice, a SourceNode, FreeSizes, another Diagnostic, or text for a
  // Message. Another Diagnostic brings its text, and whatever else the parts before it have not
  // said.
  static Diagnostic Of(std::initializer_list<DiagnosticPart> parts);

  Severity severity() const { return SeverityOf(code); }
  // The text, and then the advice.
  Message Whole() const;

  void Add(Code kind) { code = kind; }
  void Add(const Advice& more);
  void Add(const SourceNode& source) { node = source.name; }
  void Add(const FreeSizes& sizes) { free_sizes = sizes; }
  void Add(const Diagnostic& cause);
  template <typename Part>
  void Add(const Part& part) {
    text.Append(part);
  }
};

// A reference to one part. Thousands of checks can refuse, and through it they share the code that
// builds the diagnostic.
class DiagnosticPart {
 public:
  // NOLINTBEGIN(google-explicit-constructor): parts are listed in braces.
  DiagnosticPart(const char* text) : part_(text), add_(AddText) {}
  template <typename Part>
    requires(!std::is_array_v<Part>)
  DiagnosticPart(const Part& part) : part_(&part), add_(AddAs<Part>) {}
  // NOLINTEND(google-explicit-constructor)

  void AddTo(Diagnostic& diagnostic) const { add_(diagnostic, part_); }

 private:
  static void AddText(Diagnostic& diagnostic, const void* text);
  template <typename Part>
  static void AddAs(Diagnostic& diagnostic, const void* part) {
    diagnostic.Add(*static_cast<const Part*>(part));
  }

  const void* part_;
  void (*add_)(Diagnostic&, const void*);
};

}  // namespace liteconv
