#include "ir/base/diagnostic.h"

namespace liteconv {
namespace {

struct CodeFacts {
  std::string_view name;
  Severity severity = Severity::kError;
};

CodeFacts FactsOf(Code code) {
  using enum Code;
  using enum Severity;
  switch (code) {
    case kCannotConvert:
      return {"cannot-convert"};
    case kInvalidOption:
      return {"invalid-option"};
    case kOptionMismatch:
      return {"option-mismatch"};
    case kUnreadableFile:
      return {"unreadable-file"};
    case kUnwritableFile:
      return {"unwritable-file"};
    case kUnknownFormat:
      return {"unknown-format"};
    case kDamagedFile:
      return {"damaged-file"};
    case kUnsupportedOp:
      return {"unsupported-op"};
    case kUnsupportedNode:
      return {"unsupported-node"};
    case kNeedsFixedSize:
      return {"needs-fixed-size"};
    case kNoKernel:
      return {"no-kernel"};
    case kPlatformLimit:
      return {"platform-limit"};
    case kOverLimit:
      return {"over-limit"};
    case kBadSamples:
      return {"bad-samples"};
    case kValuesDiffer:
      return {"values-differ"};
    case kOverBudget:
      return {"over-budget"};
    case kInterfaceChanged:
      return {"interface-changed"};
    case kToolFailed:
      return {"tool-failed"};
    case kOutOfMemory:
      return {"out-of-memory"};
    case kDisparateRanges:
      return {"disparate-ranges", kWarning};
    case kFloat16Overflow:
      return {"float16-overflow", kWarning};
    case kNoChatTemplate:
      return {"no-chat-template", kWarning};
    case kWidenedWeights:
      return {"widened-weights", kWarning};
    case kUnreadState:
      return {"unread-state", kWarning};
    case kRandomNumbers:
      return {"random-numbers", kWarning};
    case kAmbiguousOp:
      return {"ambiguous-op", kWarning};
    case kCamera:
      return {"camera", kNote};
    case kCalibrationFiles:
      return {"calibration-files", kNote};
    case kState:
      return {"state", kNote};
    case kLanguageModel:
      return {"language-model", kNote};
    case kChosenPrecisions:
      return {"chosen-precisions", kNote};
    case kClampedInfinity:
      return {"clamped-infinity", kNote};
    case kComputedInFloat32:
      return {"computed-in-float32", kNote};
    case kLeftInFloat:
      return {"left-in-float", kNote};
    case kLeftOnCpu:
      return {"left-on-cpu", kNote};
    case kUnsafeOnGpu:
      return {"unsafe-on-gpu", kNote};
    case kQuantizationError:
      return {"quantization-error", kNote};
    case kVerified:
      return {"verified", kNote};
    case kRuleFired:
      return {"rule-fired", kRemark};
    case kRuleDeclined:
      return {"rule-declined", kRemark};
    case kRuleNotTried:
      return {"rule-not-tried", kRemark};
    case kInternalError:
      break;
  }
  return {"internal-error"};
}

}  // namespace

std::string ToString(Code code) { return std::string(FactsOf(code).name); }
Severity SeverityOf(Code code) { return FactsOf(code).severity; }

Diagnostic Diagnostic::Of(std::initializer_list<DiagnosticPart> parts) {
  Diagnostic diagnostic;
  for (const DiagnosticPart& part : parts) part.AddTo(diagnostic);
  return diagnostic;
}

Message Diagnostic::Whole() const { return Message(text, advice.empty() ? "" : "; ", advice); }

void Diagnostic::Add(const Advice& more) {
  if (!advice.empty() && !more.empty()) advice.Append("; ");
  advice.Append(static_cast<const Message&>(more));
}

void Diagnostic::Add(const Diagnostic& cause) {
  if (code == Code::kCannotConvert) code = cause.code;
  if (node.empty()) node = cause.node;
  if (!free_sizes) free_sizes = cause.free_sizes;
  text.Append(cause.text);
  Add(Advice(cause.advice));
}

void DiagnosticPart::AddText(Diagnostic& diagnostic, const void* text) {
  diagnostic.Add(static_cast<const char*>(text));
}

}  // namespace liteconv
