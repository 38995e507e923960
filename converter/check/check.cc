#include "converter/check/check.h"

#include "converter/check/baseline.h"
#include "converter/check/recorded.h"
#include "converter/check/verify.h"
#include "converter/source/format.h"
#include "converter/stages.h"
#include "converter/status.h"
#include "converter/support/scratch_folder.h"
#include "converter/tflite/builtin_names.h"
#include "converter/tflite/platform_check.h"
#include "ir/ops/quantization.h"

namespace liteconv {
namespace {

bool ShapesConversion(const ConvertOptions& options) {
  const ImportOptions& import = options.import;
  return !import.inputs.empty() || !import.outputs.empty() || !import.shapes.empty() ||
         !import.tags.empty() || options.channels_last || !options.disabled_rules.empty() ||
         options.quantize.mode != QuantizeMode::kNone || options.quantize.io_type ||
         !options.quantize.keep_float.empty();
}

// A file does not say whether it was quantized after training, so assume that it was.
QuantizeMode LikelyMode(const Graph* graph, const tflite::FileSummary& file) {
  if (graph != nullptr) {
    const auto has = [&](bool (*holds)(const Node&)) {
      return graph->InOrder().Any([&](const Node* node) { return IsOrRuns(*node, holds); });
    };
    if (has([](const Node& node) { return node.Is(ops::kFakeQuant); })) return QuantizeMode::kInt8;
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
  ModelCheck(const std::string& model, const CheckOptions& options)
      : options_(options), report_{model}, file_(model) {}

  CheckReport Run() && {
    if (!Check("load", [&] { return Load(); })) return std::move(report_);
    report_.file = runner_->summary();
    if (scratch_) Check("verify", [&] { return Verify(); });
    if (!options_.expect.empty()) Check("expect", [&] { return Expect(); });
    const Platform& platform = options_.convert.platform;
    if (platform.target != Target::kCpu || platform.runtime)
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
    const absl::StatusOr<std::string> result = Guarded("", work);
    report_.findings.push_back({std::move(name), result.ok(),
                                result.ok() ? *result : std::string{result.status().message()}});
    return result.ok();
  }

  std::string Load() {
    if (DetectFormat(report_.model) == Format::kTflite) {
      Require(!ShapesConversion(options_.convert),
              "a .tflite file is checked as it is; leave out the flags that shape a conversion");
    } else {
      file_ = scratch_.emplace().File("model.tflite");
      WriteModel(report_.model, file_, options_.convert);
    }
    runner_.emplace(file_, options_.litert_library);
    return Cat(scratch_ ? "converted to " : "read ", runner_->summary().bytes, " bytes");
  }

  std::string Verify() {
    report_.engine = runner_->engine();
    return Cat("by ", report_.engine, ' ', VerifyModel(report_.model, *runner_, options_.convert));
  }

  std::string Expect() {
    const tflite::SignatureSummary& signature =
        runner_->Signature(options_.convert.import.signature);
    Reference reference = InContext([&] { return options_.expect; },
                                    [&] { return ReadReference(options_.expect, signature); });
    const QuantizeMode mode = scratch_ ? options_.convert.quantize.mode
                                       : LikelyMode(runner_->GraphOf(signature), *report_.file);
    const bool is_lossy = mode != QuantizeMode::kNone && !options_.tolerance;
    reference.tolerances.assign(reference.output_names.size(), ToleranceOf(mode));
    reference.fixed_fraction = options_.tolerance;
    report_.engine = runner_->engine();
    const Difference difference = runner_->Run(signature, reference);
    std::string text = Cat(
        "by ", report_.engine, " on ", reference.inputs.size(), " recorded run",
        reference.inputs.size() == 1 ? "" : "s",
        is_lossy ? ", at the looser level of post-training quantization: " : ": ", difference.text);
    Require(difference.is_tolerable, text);
    return text;
  }

  std::string FitsPlatform() const {
    const List<std::string> violations =
        tflite::PlatformViolations(file_, options_.convert.platform);
    Require(violations.empty(), Join(violations, "\n"));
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
    Require(used <= allowed, used, unit, ", which is over the budget of ", allowed);
    return Cat(used, unit, ", within the budget of ", allowed);
  }

  std::string KeepsInterface() const {
    const tflite::FileSummary old = InContext([&] { return options_.baseline; },
                                              [&] { return tflite::Summarize(options_.baseline); });
    const List<std::string> changes = InterfaceChanges(old, *report_.file);
    const std::string costs = CostChanges(old, *report_.file);
    Require(changes.empty(), "the interface changed; ", costs, '\n', Join(changes, "\n"));
    return "the same interface; " + costs;
  }

  const CheckOptions& options_;
  CheckReport report_;
  // Only for a source model, whose conversion it holds.
  std::optional<ScratchFolder> scratch_;
  std::string file_;
  std::optional<TfliteRunner> runner_;
};

}  // namespace

int64_t CheckReport::failures() const {
  return findings.Filter([](const Finding& finding) { return !finding.passed; }).size();
}

absl::StatusOr<List<CheckReport>> CheckModels(const List<std::string>& models,
                                              const CheckOptions& options) {
  absl::Status status = ValidateOptions(options.convert);
  for (const auto& [op, most] : options.max_ops) {
    if (op.starts_with("CUSTOM:")) continue;
    status.Update(CheckNames({op}, tflite::BuiltinNames(), "--max-op", "builtin op"));
  }
  if (!status.ok()) return status;
  return models.Map([&](const std::string& model) { return ModelCheck(model, options).Run(); });
}

}  // namespace liteconv
