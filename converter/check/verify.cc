#include "converter/check/verify.h"

#include "converter/check/hard_inputs.h"
#include "converter/check/language_model.h"
#include "converter/conversion.h"
#include "converter/quantize/calibration.h"
#include "ir/ops/noise.h"
#include "ir/state.h"
#include "passes/kernels/cpu_tail.h"
#include "passes/pipeline.h"

namespace liteconv {
namespace {

// A calibrated model is only meant for inputs like its samples.
Runs CalibrationInputs(const Graph& graph, Files& files, const std::string& path) {
  constexpr int64_t kMostRuns = 4;
  constexpr int64_t kMostRunsWithState = 16;
  if (path.empty() || IsCpuTail(graph.name()) || DataPorts(graph.inputs()).empty()) return {};
  const Runs runs = ReadCalibration(graph, path, files, kMostRunsWithState).runs;
  return runs.Sub(
      0, std::min(runs.size(), graph.variables().empty() ? kMostRuns : kMostRunsWithState));
}

// Says how well the file agrees with the reference, or refuses and names what changed the values.
std::string RequireAgreement(const Graph& graph, const Reference& exact, TfliteRunner& written,
                             const ConvertOptions& options,
                             const std::optional<std::string>& only_output = {}) {
  Reference allowed = exact;
  allowed.only_output = only_output;
  for (Tolerance& each : allowed.tolerances) each = each.Or(ToleranceOf(options.quantize.mode));
  const Difference difference = written.Run(written.Signature(graph.name()), allowed);

  // The looser level of quantization must not hide a wrong rewrite.
  const bool is_lossy = options.quantize.mode != QuantizeMode::kNone;
  if (is_lossy || !difference.is_tolerable) {
    PassOptions passes = ToPassOptions(options);
    passes.channels_last = false;
    const auto pipeline = [](Graph& each, const PassOptions& observed) {
      RunPasses(each, DefaultPipeline(observed), observed);
    };
    const Message blame = BlameRewrite(graph, pipeline, passes, exact);
    Require(blame.empty(), Code::kValuesDiffer, blame);
  }
  Require(difference.is_tolerable, Code::kValuesDiffer, "every rule kept the values, but ",
          is_lossy ? Message("quantization changed them too much (try ", Option::kKeepFloat, ')')
                   : Message("the writer's file gives others"),
          ": ", difference.text);
  return difference.text;
}

std::string VerifyGraph(const Graph& graph, TfliteRunner& written, const ConvertOptions& options,
                        Files& files, bool is_language_model) {
  const Runs samples =
      is_language_model
          ? Runs{StartOfChat(graph)}
          : CalibrationInputs(graph, files, options.quantize.CalibrationOf(graph.name()));
  const Reference exact = RecordReference(graph, samples);
  const bool is_lossy = options.quantize.mode != QuantizeMode::kNone;
  // Rounded weights move the caches of deep layers far more than the answers.
  const auto only_output =
      is_lossy && is_language_model ? std::optional<std::string>("logits") : std::nullopt;
  const std::string inputs =
      Cat(exact.inputs.size(), samples.empty() ? " seeded inputs" : " calibration samples");
  std::string agreement =
      Cat("on ", is_language_model ? "the start of a chat" : inputs,
          graph.variables().empty() ? "" : " in sequence",
          RandomNodesOf(graph).empty() ? "" : ", with the noise held equal",
          is_lossy ? ", at the looser level of post-training quantization: " : ": ",
          RequireAgreement(graph, exact, written, options, only_output));
  // A model that rounds its activations is only meant for values in their ranges.
  const auto rounds = [](const Tolerance& each) {
    return each.step > 0 || each.fraction != Tolerance().fraction;
  };
  if (is_lossy || is_language_model || !graph.variables().empty() || exact.tolerances.Any(rounds)) {
    return agreement;
  }
  int64_t judged = 0;
  for (const HardRun& run : RecordHardRuns(graph, exact.inputs[0])) {
    const auto agrees = [&] {
      if (written.Run(written.Signature(graph.name()), run.reference).is_tolerable) return true;
      const std::optional<Reference> wider = AllowingForRounding(graph, run.reference);
      if (wider) RequireAgreement(graph, *wider, written, options);
      return wider.has_value();
    };
    judged += InContext([&] { return run.description; }, agrees) ? 1 : 0;
  }
  if (judged == 0) return agreement;
  return Cat(agreement, "; also on ", judged, judged == 1 ? " hard input" : " hard inputs");
}

}  // namespace

Tolerance ToleranceOf(QuantizeMode mode) {
  switch (mode) {
    case QuantizeMode::kNone:
      return {};
    case QuantizeMode::kFloat16:
      return {.rms = 0.01};
    case QuantizeMode::kDynamic:
    case QuantizeMode::kInt16x8:
      return {.rms = 0.1};
    case QuantizeMode::kInt4:
      return {.rms = 0.4};
    case QuantizeMode::kInt8:
    case QuantizeMode::kAuto:
      break;
  }
  return {.rms = 0.2};
}

std::string VerifyModel(const Model& imported, TfliteRunner& written, const ConvertOptions& options,
                        Files& files, bool is_language_model) {
  List<std::string> agreements;
  for (const Signature& signature : imported.signatures) {
    const std::unique_ptr<Graph> graph = imported.GraphOf(signature).Clone();
    // The source has to have the interface of the written file.
    if (options.channels_last) RunPasses(*graph, {"channels-last"}, {});
    const auto verify = [&] {
      return VerifyGraph(*graph, written, options, files, is_language_model);
    };
    if (imported.signatures.size() == 1) return verify();
    std::string name = "signature " + Quote(signature.key);
    agreements.push_back(Cat("for ", name, ' ', InContext([&] { return name; }, verify)));
  }
  return Join(agreements, "; ");
}

}  // namespace liteconv
