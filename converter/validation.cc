#include "converter/validation.h"

#include <algorithm>
#include <cmath>

#include "converter/quantize/quantize.h"
#include "passes/pipeline.h"

namespace liteconv {

void RequireKnown(const List<std::string>& given, const List<std::string>& known, Option option,
                  std::string_view kind) {
  for (const std::string& name : given) {
    if (known.Contains(name)) continue;
    const std::string nearest = Suggestion(name, known);
    Refuse(Code::kInvalidOption, option, ": there is no ", kind, ' ', Quote(name),
           nearest.empty() ? "; there are " + Join(known, ", ") : nearest);
  }
}

void ValidateOptions(const ConvertOptions& options) {
  using enum Option;
  ValidateQuantizeOptions(options.quantize, options.platform);
  const bool is_micro = options.platform.target == Target::kMicro;
  const Setting micro{kTarget, "micro"};
  Require(options.c_array.empty() || is_micro, Code::kInvalidOption, kCArray, " needs ", micro);
  const QuantizeMode mode = options.quantize.mode;
  Require(!is_micro || (mode != QuantizeMode::kDynamic && mode != QuantizeMode::kFloat16),
          Code::kInvalidOption, micro, " runs no hybrid or float16 model",
          Advice("use ", kQuantize, " int8 or int16x8"));
  Require(options.import.context.value_or(2) >= 2, Code::kInvalidOption, kContext,
          " has to be at least 2");
  const CameraOptions& camera = options.camera;
  Require(std::ranges::all_of(camera.mean, [](double each) { return std::abs(each) < 1e30; }),
          Code::kInvalidOption, kMean, " takes finite numbers");
  Require(std::ranges::all_of(camera.deviation,
                              [](double each) { return each > 1e-30 && each < 1e30; }),
          Code::kInvalidOption, kStd, " takes positive numbers");
  Require(!camera.normalizes() || options.input_scales.empty(), Code::kInvalidOption, kMean,
          " and ", kStd, " say what ", kInputScales, " already do");
  const bool is_gpu = options.platform.target == Target::kGpu;
  const Setting gpu{kTarget, "gpu"};
  Require(!options.platform.cpu_tail || is_gpu, Code::kInvalidOption, kCpuTail, " needs ", gpu);
  Require(!options.platform.cpu_tail || !options.quantize.io_type, Code::kInvalidOption, kCpuTail,
          " passes floats to the CPU, and so takes no ", kIoType);
  Require(!is_gpu || mode != QuantizeMode::kInt16x8, Code::kPlatformLimit, gpu,
          " takes no 16-bit integers", Advice("use ", kQuantize, " float16, dynamic or int8"));
  // Listing the names builds every table of rules, which most conversions can do without.
  if (options.disabled_rules.empty() && options.explained_rules.empty() &&
      options.print_after.empty())
    return;
  const List<std::string> rules = RuleNames();
  RequireKnown(options.disabled_rules, rules, kDisabledRules, "rule");
  RequireKnown(options.explained_rules, rules, kExplainedRules, "rule");
  RequireKnown(options.print_after, PassNames() + List<std::string>{"import", "quantize", "all"},
               kPrintAfter, "pass");
}

}  // namespace liteconv
