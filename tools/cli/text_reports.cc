#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "converter/check/baseline.h"
#include "converter/support/printable.h"
#include "tools/cli/reports.h"

namespace liteconv::cli {
namespace {

std::string Indented(const std::string& message, int indent) {
  return absl::StrReplaceAll(Printable(message, true), {{"\n", '\n' + std::string(indent, ' ')}});
}

std::string Row(const std::string& label, const std::string& value) {
  return absl::StrFormat("  %-14s %s\n", label, Printable(value));
}

std::string Counts(const std::map<std::string, int64_t>& counts) {
  List<std::string> parts;
  for (const auto& [name, count] : counts) parts.push_back(Cat(name, ' ', count));
  return Cat(Total(counts), parts.empty() ? "" : ": ", Join(parts, ", "));
}

std::string DescribeFile(const tflite::FileSummary& file) {
  std::string text;
  for (const tflite::SignatureSummary& signature : file.signatures) {
    text += Row("signature", Quote(signature.key));
    for (const auto& input : signature.inputs) text += Row("  input", DescribePort(input));
    for (const auto& output : signature.outputs) text += Row("  output", DescribePort(output));
  }
  text += Row("ops", Counts(file.ops)) + Row("tensors", Counts(file.tensor_types)) +
          Row("size", Cat(Size(file.bytes), ", of which ", Size(file.weight_bytes), " weights")) +
          Row("multiply-adds", Cat(file.multiply_adds)) +
          Row("peak memory", Cat("about ", Size(file.peak_memory_bytes), " of activations")) +
          Row("runtime", file.min_runtime_version.empty() ? "not stated"
                                                          : file.min_runtime_version + " or later");
  if (file.micro_arena_bytes)
    text += Row("Micro's arena", Cat("about ", Size(*file.micro_arena_bytes)));
  for (const MetadataEntry& entry : file.metadata)
    text += Row("metadata", Cat(Quote(entry.name), ", ", Count(entry.bytes.size(), "byte")));
  return text;
}

std::string DescribeForApps(const description::Summary& summary) {
  constexpr int64_t kMostLabels = 5;
  const auto quoted = [](const List<std::string>& names) { return Join(names.Map(Quote), ", "); };
  std::string text = Row("described as", Quote(summary.name)) +
                     Row("  inputs", quoted(summary.inputs)) +
                     Row("  outputs", quoted(summary.outputs));
  if (!summary.mean.empty()) {
    text += Row("  app feeds",
                Cat("(x - ", Join(summary.mean, ","), ") / ", Join(summary.deviation, ",")));
  }
  if (const int64_t count = summary.labels.size(); count > 0) {
    text += Row("  labels",
                Cat(count, ": ", quoted(summary.labels.Sub(0, std::min(count, kMostLabels))),
                    count > kMostLabels ? ", ..." : ""));
  }
  return summary.files.empty() ? text : text + Row("  files", quoted(summary.files));
}

std::string DescribeBundle(const bundle::Summary& bundle) {
  const auto or_none = [](const std::string& text) { return text.empty() ? "none" : text; };
  return Row("bundle", Size(bundle.bytes)) + Row("  tokenizer", or_none(bundle.tokenizer)) +
         Row("  start token", or_none(bundle.start_token)) +
         Row("  stop tokens", or_none(Join(bundle.stop_tokens, ", "))) +
         Row("  template", bundle.has_chat_template ? "Jinja" : "none") +
         Row("  context", bundle.context > 0 ? Count(bundle.context, "token") : "not stated");
}

std::string DescribeOutline(const ModelOutline& outline) {
  constexpr int64_t kMostListed = 200;
  std::string text;
  for (const std::string& name : outline.inputs) text += Row("input", Quote(name));
  for (const std::string& name : outline.outputs) text += Row("output", Quote(name));
  text += Row("source ops", Counts(outline.ops));
  const int64_t listed = std::min(outline.tensors.size(), kMostListed);
  for (const auto& [name, op] : outline.tensors.Sub(0, listed))
    text += Row("tensor", Cat(Quote(name), " from ", op));
  const int64_t rest = outline.tensors.size() - listed;
  return rest == 0 ? text : text + Row("", Cat("and ", rest, " more, which --json lists"));
}

std::string DescribeTransposes(const Inspection& inspection) {
  std::string text = Row("transposes", Cat(inspection.file->transposes.size()));
  // A user has no say in a decoder's layout.
  if (inspection.bundle) return text;
  if (!inspection.source && inspection.refusal.empty() &&
      inspection.file->transposes.size() != inspection.transposes.size()) {
    text += Row("", Cat("converting this file again would leave ", inspection.transposes.size()));
  }
  for (const SurvivingTranspose& each : inspection.transposes) {
    text += Row("  transpose", Cat(Quote(each.node), ": ", each.type, " by ", each.perm)) +
            Row("    before it", each.before) + Row("    after it", each.after);
  }
  return text;
}

}  // namespace

std::string Xml(const std::string& text) {
  return absl::StrReplaceAll(
      Printable(text, true),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"\n", "&#10;"}});
}

std::string Count(int64_t count, std::string_view noun) {
  return Cat(count, ' ', noun, count == 1 ? "" : "s");
}

std::string Size(int64_t bytes) {
  const auto size = static_cast<double>(bytes);
  return size < 1e6 ? absl::StrFormat("%.1f kB", size / 1e3)
                    : absl::StrFormat("%.1f MB", size / 1e6);
}

int64_t Total(const std::map<std::string, int64_t>& counts) {
  int64_t total = 0;
  for (const auto& [name, count] : counts) total += count;
  return total;
}

std::string ToText(const List<CheckReport>& reports) {
  constexpr int kIndent = 9;
  std::string text;
  int64_t failed = 0;
  for (const CheckReport& report : reports) {
    failed += report.failures() > 0 ? 1 : 0;
    text += Printable(report.model) + '\n';
    for (const Finding& finding : report.findings) {
      text += Cat(finding.passed ? "  ok     " : "  FAILED ",
                  Indented(Cat(finding.check, ": ", finding.message), kIndent), '\n');
    }
  }
  return Cat(text, Count(reports.size(), "model"), " checked, ", failed, " failed\n");
}

std::string ToJunit(const List<CheckReport>& reports) {
  std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"liteconv\">\n";
  for (const CheckReport& report : reports) {
    const std::string model = Xml(report.model);
    text += Cat("  <testsuite name=\"", model, "\" tests=\"", report.findings.size(),
                "\" failures=\"", report.failures(), "\" errors=\"0\">\n");
    for (const Finding& finding : report.findings) {
      const std::string message = Xml(finding.message);
      text +=
          Cat("    <testcase classname=\"", model, "\" name=\"", Xml(finding.check), "\">",
              finding.passed ? Cat("<system-out>", message, "</system-out>")
                             : Cat("<failure message=\"", message, "\">", message, "</failure>"),
              "</testcase>\n");
    }
    text += "  </testsuite>\n";
  }
  return text + "</testsuites>\n";
}

std::string ToText(const std::string& model, const Inspection& inspection) {
  const std::string refusal = Indented(inspection.refusal, 2);
  if (!inspection.file) {
    return Cat(Printable(model), '\n', DescribeOutline(*inspection.source),
               "It cannot be converted: ", refusal, '\n');
  }
  const bool has_source_ops = inspection.source && !inspection.source->ops.empty();
  return Cat(Printable(model), inspection.source ? ", as converted\n" : "\n",
             has_source_ops ? Row("source ops", Counts(inspection.source->ops)) : "",
             inspection.bundle ? DescribeBundle(*inspection.bundle) : "",
             DescribeFile(*inspection.file),
             inspection.description ? DescribeForApps(*inspection.description) : "",
             DescribeTransposes(inspection),
             refusal.empty() ? "" : Cat("It cannot be converted again: ", refusal, '\n'));
}

}  // namespace liteconv::cli
