#include "converter/check/check.h"

#include "converter/check/baseline.h"
#include "converter/check/language_model.h"
#include "converter/check/recorded.h"
#include "converter/check/verify.h"
#include "converter/conversion.h"
#include "converter/guard.h"
#include "converter/source/format.h"
#include "converter/tflite/builtin_names.h"
#include "converter/tflite/platform_check.h"
#include "converter/validation.h"
#include "ir/ops/quantization.h"

namespace liteconv {
namespace {

bool ShapesConversion(const ConvertOptions& options) {
  const ImportOptions& import = options.import;
  return !import.inputs.empty() || !import.outputs.empty() || !import.shapes.empty() ||
         !import.tags.empty() || !import.allow_empty.empty() || options.channels_last ||
         !options.disabled_rules.empty() || !options.explained_rules.empty() ||
         options.quantize.mode != QuantizeMode::kNone || options.quantize.io_type ||
         !options.quantize.keep_float.empty() || !options.input_types.empty() ||
         !options.output_types.empty() || import.context || options.state ||
         options.camera.normalizes() || options.camera.task || !options.camera.labels.empty();
}

// A file does not say whether it was quantized after training, so assume that it was.
QuantizeMode LikelyMode(const Graph* graph, const tflite::FileSummary& file) {
  if (graph != nullptr) {
    const auto has = [&](bool (*holds)(const Node&)) {
      return graph->InOrder().Any([&](const Node* node) { return IsOrRuns(*node, holds); });
    };
    if (has([](const Node& node) { return node.Is(ops::kFakeQuant); })) return QuantizeMode::kInt8;
    if (file.tensor_types.contains("int4")) return QuantizeMode::kInt4;
    if (has([](const Node& node) {
          return node.Is(ops::kDequantize) && IsQuantizedConstant(node.result());
        }))
      return QuantizeMode::kDynamic;
  }
  const bool has_half_weights =
      file.tensor_types.contains("f16") && file.ops.contains("DEQUANTIZE");
  return has_half_weights ? QuantizeMode::kFloat16 : QuantizeMode::kNone;
}

class ModelCheck {
 public:
  ModelCheck(Files& files, const std::string& model, const CheckOptions& options)
      : files_(files), options_(options), report_{model} {}

  CheckReport Run() && {
    if (!Check("load", [&] { return Load(); })) return std::move(report_);
    report_.file = runner_->summary();
    if (bundle_.size() > 0) {
      report_.file->bytes = bundle_.size();
      Check("bundle", [&] { return CheckBundle(bundle::Summarize(bundle_), *report_.file); });
    }
    if (imported_) Check("verify", [&] { return Verify(); });
    if (!options_.expect.empty()) Check("expect", [&] { return Expect(); });
    const Platform& platform = options_.convert.platform;
    // For the default platform the check only shows where it fails.
    if (platform.target != Target::kCpu || platform.runtime || !Violations().empty())
      Check("platform", [&] { return FitsPlatform(); });
    if (options_.max_bytes) {
      Check("max-size", [&] { return Budget(report_.file->bytes, *options_.max_bytes, " bytes"); });
    }
    for (const auto& budget : options_.max_ops) {
      Check("max-op " + budget.first,
            [&] { return Budget(CountOps(budget.first), budget.second, ""); });
    }
    if (!options_.baseline.empty()) Check("baseline", [&] { return KeepsInterface(); });
    return std::move(report_);
  }

 private:
  // `work` says what it found, or refuses.
  bool Check(std::string name, const std::function<std::string()>& work) {
    const Host& host = options_.convert.host;
    Finding finding{.check = std::move(name), .passed = true};
    if (const std::optional<Diagnostic> failure = FailureOf([&] { finding.message = work(); })) {
      finding = {finding.check, false, failure->Whole().Worded(host.wording), failure->code};
      if (host.report) host.report(*failure);
    }
    return report_.findings.emplace_back(std::move(finding)).passed;
  }

  std::string Load() {
    const Source source = OpenSource(files_, report_.model);
    bundle_ = source.bundle;
    runner_.emplace(source.format == Format::kTflite ? AsItIs(source) : Converted(source),
                    options_.litert_library);
    return Cat(imported_ ? "converted to " : "read ",
               std::max(bundle_.size(), runner_->summary().bytes), " bytes");
  }

  Bytes AsItIs(const Source& source) const {
    Require(!ShapesConversion(options_.convert), Code::kOptionMismatch,
            "a .tflite file is checked as it is",
            Advice("leave out the flags that shape a conversion"));
    return source.content;
  }

  Bytes Converted(const Source& source) {
    Conversion conversion(source, options_.convert);
    imported_ = conversion.model().Clone();
    is_language_model_ = conversion.language_model() != nullptr;
    conversion.Optimize();
    return files_.Draft([&](Output& output) { conversion.Write(output); });
  }

  std::string Verify() {
    report_.engine = runner_->engine();
    return Cat("by ", report_.engine, ' ',
               VerifyModel(*imported_, *runner_, options_.convert, files_, is_language_model_));
  }

  std::string Expect() {
    const tflite::SignatureSummary& signature =
        runner_->Signature(options_.convert.import.signature);
    const Graph* graph = runner_->GraphOf(signature);
    Reference reference =
        InContext([&] { return options_.expect; },
                  [&] { return ReadReference(files_.Read(options_.expect), signature, graph); });
    const QuantizeMode mode =
        imported_ ? options_.convert.quantize.mode : LikelyMode(graph, *report_.file);
    const bool is_lossy = mode != QuantizeMode::kNone && !options_.tolerance;
    reference.tolerances.assign(reference.output_names.size(), ToleranceOf(mode));
    reference.fixed_fraction = options_.tolerance;
    report_.engine = runner_->engine();
    const Difference difference = runner_->Run(signature, reference);
    std::string text = Cat(
        "by ", report_.engine, " on ", reference.inputs.size(), " recorded run",
        reference.inputs.size() == 1 ? "" : "s",
        is_lossy ? ", at the looser level of post-training quantization: " : ": ", difference.text);
    Require(difference.is_tolerable, Code::kValuesDiffer, text);
    return text;
  }

  List<Message> Violations() const {
    Platform platform = options_.convert.platform;
    platform.is_litert_lm = bundle_.size() > 0;
    return tflite::PlatformViolations(runner_->file(), platform);
  }

  std::string FitsPlatform() const {
    const List<Message> violations = Violations();
    Require(violations.empty(), Code::kPlatformLimit, JoinMessages(violations, "\n"));
    return "within its limits";
  }

  // CUSTOM counts every CUSTOM:name.
  int64_t CountOps(const std::string& name) const {
    int64_t total = 0;
    for (const auto& [op, count] : report_.file->ops) {
      if (op == name || op.starts_with(name + ':')) total += count;
    }
    return total;
  }

  static std::string Budget(int64_t used, int64_t allowed, std::string_view unit) {
    Require(used <= allowed, Code::kOverBudget, used, unit, ", which is over the budget of ",
            allowed);
    return Cat(used, unit, ", within the budget of ", allowed);
  }

  std::string KeepsInterface() const {
    const auto read = [&] {
      const Bytes file = files_.Read(options_.baseline);
      if (!file.text().starts_with(bundle::kMagic)) return tflite::Summarize(file);
      tflite::FileSummary summary =
          tflite::Summarize(bundle::DecoderOf(bundle::ReadSections(file)).content);
      summary.bytes = file.size();
      return summary;
    };
    const tflite::FileSummary old = InContext([&] { return options_.baseline; }, read);
    const List<std::string> changes = InterfaceChanges(old, *report_.file);
    const std::string costs = CostChanges(old, *report_.file);
    Require(changes.empty(), Code::kInterfaceChanged, "the interface changed; ", costs, '\n',
            Join(changes, "\n"));
    return "the same interface; " + costs;
  }

  Files& files_;
  const CheckOptions& options_;
  CheckReport report_;
  // The source before any pass; absent for a .tflite file.
  std::optional<Model> imported_;
  bool is_language_model_ = false;
  std::optional<TfliteRunner> runner_;
  // Empty unless the model is a .litertlm file.
  Bytes bundle_;
};

}  // namespace

int64_t CheckReport::failures() const {
  return findings.Filter([](const Finding& finding) { return !finding.passed; }).size();
}

absl::StatusOr<List<CheckReport>> CheckModels(const List<std::string>& models,
                                              const CheckOptions& options) {
  const Host& host = options.convert.host;
  absl::Status status = RunGuarded(host, {}, [&](Files& /*files*/) {
    ValidateOptions(options.convert);
    for (const auto& [op, most] : options.max_ops) {
      if (!op.starts_with("CUSTOM:"))
        RequireKnown({op}, tflite::BuiltinNames(), Option::kMaxOps, "builtin op");
    }
  });
  List<CheckReport> reports;
  // Each model has a Context of its own, so that none takes from another's memory or allowance.
  for (const std::string& model : models) {
    if (!status.ok()) break;
    status = RunGuarded(host, Message(model), [&](Files& files) {
      reports.push_back(ModelCheck(files, model, options).Run());
    });
  }
  if (!status.ok()) return status;
  return reports;
}

}  // namespace liteconv
