#include "converter/quantize/quantize.h"

#include <fnmatch.h>

#include <map>

#include "converter/numpy/samples.h"
#include "converter/quantize/calibration.h"
#include "converter/quantize/float_reference.h"

namespace liteconv {
namespace {

using enum QuantizeMode;

bool NeedsSamples(QuantizeMode mode) { return mode == kInt8 || mode == kInt16x8; }

bool Matches(const std::string& glob, const Node& node) {
  return fnmatch(glob.c_str(), node.name().c_str(), 0) == 0;
}

void RequireMatch(const std::string& glob, const Module& module) {
  List<std::string> names;
  for (const auto& graph : module) {
    for (const Graph* each : WithSubgraphs(*graph)) {
      for (const Node* node : each->InOrder()) {
        if (node->operands().empty()) continue;
        if (Matches(glob, *node)) return;
        names.push_back(node->name());
      }
    }
  }
  Refuse("--keep-float ", Quote(glob),
         " matches no node; a layer is named after the last node fused into it, as "
         "--print-after legalize shows",
         Suggestion(glob, names));
}

List<std::string> DescribeFloatOps(const List<FloatOp>& float_ops) {
  std::map<std::pair<std::string, std::string>, List<std::string>> groups;
  for (const FloatOp& op : float_ops) groups[{op.reason, op.op}].push_back(op.node);
  List<std::string> lines;
  for (const auto& [group, nodes] : groups) {
    lines.push_back(Cat("float: ", group.second, ' ', Quote(nodes[0]),
                        nodes.size() > 1 ? Cat(" and ", nodes.size() - 1, " more") : "", ": ",
                        group.first));
  }
  return lines;
}

List<std::string> QuantizeAfterTraining(Graph& graph, const QuantizeOptions& options,
                                        const IntegerOptions& integers, const PassOptions& passes) {
  Samples samples;
  if (!options.calibration.empty()) {
    samples =
        InContext([&] { return Cat("--calibration ", options.calibration); },
                  [&] { return ToSamples(ReadArrays(options.calibration), graph.inputs(), true); });
  }
  if (NeedsSamples(options.mode)) PrepareForIntegers(graph, integers, passes);
  const FloatReference reference(graph, samples);
  List<std::string> notes;
  for (Graph* each : WithSubgraphs(graph)) {
    if (options.mode == kFloat16) QuantizeToFloat16(*each, integers);
    if (options.mode == kDynamic) QuantizeWeights(*each, integers);
  }
  if (NeedsSamples(options.mode)) {
    notes = QuantizeCalibrated(graph, Calibrate(graph, samples, options), integers)
                .Map([](const std::string& text) { return "warning: " + text; });
  }
  if (samples.empty()) return notes;
  const std::string_view scope = options.mode == kDynamic ? "from the weights alone, " : "";
  return notes.Inserting(0, Cat("error: ", scope, reference.DescribeError()));
}

}  // namespace

std::string CheckQuantizeOptions(const QuantizeOptions& options) {
  if (NeedsSamples(options.mode) && options.calibration.empty()) {
    return "--quantize int8 and int16x8 need --calibration SAMPLES.npz, with typical inputs";
  }
  if (options.mode == kNone && !options.calibration.empty())
    return "--calibration needs --quantize";
  if (!options.io_type) return "";
  if (options.mode == kFloat16 || options.mode == kDynamic)
    return "--io-type needs --quantize int8 or int16x8";
  if ((options.mode == kInt16x8) != (options.io_type == DType::kI16)) {
    return "--io-type is int16 with --quantize int16x8, and int8 or uint8 otherwise";
  }
  return "";
}

QuantizedModule QuantizeModule(const Module& module, const QuantizeOptions& options,
                               const PassOptions& passes, SourceKernels source) {
  for (const std::string& glob : options.keep_float) RequireMatch(glob, module);
  const IntegerOptions integers{
      .activations = options.mode == kInt16x8 || source.int16 ? DType::kI16 : DType::kI8,
      .io_type = options.io_type,
      .hybrid =
          (options.mode == kDynamic || source.hybrid) && passes.platform.Has(Feature::kHybrid),
      .keep_float = [&](const Node& node) {
        return options.keep_float.Any([&](const std::string& glob) { return Matches(glob, node); });
      }};
  QuantizedModule result;
  for (const auto& graph : module) {
    if (options.mode != kNone)
      result.notes = result.notes + QuantizeAfterTraining(*graph, options, integers, passes);
    const auto fold = [&](Graph& each, const IntegerOptions& how) {
      const Quantized quantized = FoldQuantization(each, how, passes);
      result.storage.insert(quantized.storage.begin(), quantized.storage.end());
      result.notes = result.notes + DescribeFloatOps(quantized.float_ops);
    };
    // Folding may legalize a graph again, with its subgraphs, so those come after it.
    fold(*graph, integers);
    IntegerOptions inside = integers;
    inside.io_type = std::nullopt;
    for (Graph* subgraph : WithSubgraphs(*graph).Sub(1)) fold(*subgraph, inside);
    if (passes.after_pass) passes.after_pass("quantize", *graph);
  }
  return result;
}

}  // namespace liteconv
