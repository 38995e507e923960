#include "converter/convert.h"

#include <filesystem>

#include "converter/formats.h"
#include "converter/quantize/quantize.h"
#include "converter/status.h"
#include "converter/tflite/c_array.h"
#include "converter/tflite/writer.h"
#include "ir/equivalence.h"
#include "ir/text/printer.h"
#include "passes/pipeline.h"

namespace liteconv {
namespace {

absl::Status CheckNames(const List<std::string>& given, const List<std::string>& known,
                        std::string_view flag, std::string_view kind) {
  for (const std::string& name : given) {
    if (known.Contains(name)) continue;
    const std::string nearest = Suggestion(name, known);
    return absl::InvalidArgumentError(
        Cat(flag, ": there is no ", kind, ' ', Quote(name),
            nearest.empty() ? "; there are " + Join(known, ", ") : nearest));
  }
  return absl::OkStatus();
}

absl::Status CheckOptions(const ConvertOptions& options) {
  const std::string conflict = CheckQuantizeOptions(options.quantize);
  if (!conflict.empty()) return absl::InvalidArgumentError(conflict);
  const bool is_micro = options.platform.target == Target::kMicro;
  if (!options.c_array.empty() && !is_micro)
    return absl::InvalidArgumentError("--c-array needs --target micro");
  if (is_micro && (options.quantize.mode == QuantizeMode::kDynamic ||
                   options.quantize.mode == QuantizeMode::kFloat16)) {
    return absl::InvalidArgumentError(
        "--target micro runs no hybrid or float16 model; use --quantize int8 or int16x8");
  }
  absl::Status status = CheckNames(options.disabled_rules, RuleNames(), "--disable", "rule");
  status.Update(CheckNames(options.print_after,
                           PassNames() + List<std::string>{"import", "quantize", "all"},
                           "--print-after", "pass"));
  return status;
}

PassOptions ToPassOptions(const ConvertOptions& options) {
  return {
      .disabled_rules = options.disabled_rules,
      .channels_last = options.channels_last,
      .platform = options.platform,
      .after_pass =
          [&options](std::string_view pass, const Graph& graph) {
            const List<std::string>& wanted = options.print_after;
            if (options.log == nullptr ||
                !(wanted.Contains(std::string(pass)) || wanted.Contains("all")))
              return;
            *options.log << "// after " << pass << '\n' << Print(graph, {.most_elements = 16});
          },
  };
}

void Run(const Module& module, const List<std::string>& passes, const PassOptions& options) {
  for (const auto& graph : module) {
    options.after_pass("import", *graph);
    RunPasses(*graph, passes, options);
  }
}

// Keras exports one function under two keys; such signatures share a subgraph.
List<tflite::Signature> MergeEqualGraphs(Module& module) {
  Module distinct;
  List<tflite::Signature> signatures;
  for (auto& graph : module) {
    Require(signatures.All([&](const auto& other) { return other.key != graph->name(); }),
            "two graphs are named ", Quote(graph->name()));
    int64_t index = 0;
    while (index < distinct.size() && !AreEquivalent(*distinct[index], *graph)) ++index;
    signatures.push_back({graph->name(), index});
    if (index == distinct.size()) distinct.push_back(std::move(graph));
  }
  module = std::move(distinct);
  return signatures;
}

}  // namespace

absl::StatusOr<ConvertSummary> Convert(const std::string& source, const std::string& destination,
                                       const ConvertOptions& options) {
  if (absl::Status status = CheckOptions(options); !status.ok()) return status;
  if (std::error_code missing; std::filesystem::equivalent(source, destination, missing)) {
    return absl::InvalidArgumentError("the output would overwrite the model; choose another name");
  }
  return Guarded(source, [&] {
    Module module = ImportModel(source, options.import);
    const List<tflite::Signature> signatures = MergeEqualGraphs(module);
    const PassOptions pass_options = ToPassOptions(options);
    Run(module, DefaultPipeline(pass_options), pass_options);
    const auto [storage, notes] = QuantizeModule(module, options.quantize, pass_options);
    const tflite::Written written =
        tflite::Write(module, signatures, storage, options.platform, destination);
    if (!options.c_array.empty()) tflite::WriteCArray(destination, written.ops, options.c_array);
    return ConvertSummary{written.ops, written.bytes, written.min_runtime_version, notes};
  });
}

absl::StatusOr<std::string> Optimize(const std::string& source, const List<std::string>& passes,
                                     const ConvertOptions& options) {
  absl::Status status = CheckOptions(options);
  status.Update(CheckNames(passes, PassNames(), "--passes", "pass"));
  if (!status.ok()) return status;
  return Guarded(source, [&] {
    const Module module = ImportModel(source, options.import);
    Run(module, passes, ToPassOptions(options));
    return Print(module);
  });
}

}  // namespace liteconv
