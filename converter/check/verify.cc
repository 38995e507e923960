#include "converter/check/verify.h"

#include "converter/numpy/samples.h"
#include "converter/stages.h"
#include "passes/pipeline.h"

namespace liteconv {
namespace {

// With the interface of the written file.
Module ImportWithInterface(const std::string& source, const ConvertOptions& options) {
  Module module = ImportSource(source, options);
  for (const auto& graph : module) {
    if (options.channels_last) RunPasses(*graph, {"channels-last"}, {});
  }
  return module;
}

// A calibrated model is only meant for inputs like its samples.
Runs CalibrationInputs(const Graph& graph, const std::string& path) {
  constexpr int64_t kMostRuns = 4;
  if (path.empty()) return {};
  const Runs runs = ToSamples(ReadArrays(path), graph.inputs(), true);
  return runs.Sub(0, std::min(runs.size(), kMostRuns));
}

std::string VerifyGraph(const std::function<std::unique_ptr<Graph>()>& import, const Graph& graph,
                        TfliteRunner& written, const ConvertOptions& options) {
  const Runs samples = CalibrationInputs(graph, options.quantize.calibration);
  const Reference exact = RecordReference(graph, samples);
  Reference allowed = exact;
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
    const std::string blame = BlameRewrite(import, pipeline, passes, exact);
    Require(blame.empty(), blame);
  }
  Require(difference.is_tolerable, "every rule kept the values, but ",
          is_lossy ? "quantization changed them too much (try --keep-float)"
                   : "the writer's file gives others",
          ": ", difference.text);
  return Cat(
      "on ", exact.inputs.size(), samples.empty() ? " seeded inputs" : " calibration samples",
      is_lossy ? ", at the looser level of post-training quantization: " : ": ", difference.text);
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
    case QuantizeMode::kInt8:
      break;
  }
  return {.rms = 0.2};
}

std::string VerifyModel(const std::string& source, TfliteRunner& written,
                        const ConvertOptions& options) {
  const Module module = ImportWithInterface(source, options);
  List<std::string> agreements;
  for (int64_t i = 0; i < module.size(); ++i) {
    const auto import = [&] { return std::move(ImportWithInterface(source, options)[i]); };
    const auto verify = [&] { return VerifyGraph(import, *module[i], written, options); };
    if (module.size() == 1) return verify();
    std::string signature = "signature " + Quote(module[i]->name());
    agreements.push_back(Cat("for ", signature, ' ', InContext([&] { return signature; }, verify)));
  }
  return Join(agreements, "; ");
}

}  // namespace liteconv
