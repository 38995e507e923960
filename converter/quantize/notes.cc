#include "converter/quantize/notes.h"

#include <array>
#include <cmath>
#include <map>

#include "absl/strings/str_format.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/quantization.h"
#include "passes/quantize/stages.h"

namespace liteconv {
namespace {

// The RMS error of a rounded weight's first few filters, over their RMS.
double RoundingErrorOf(const Tensor& exact, const Node& dequantize) {
  constexpr int64_t kCompared = 4096;
  const auto head = [&](const Tensor& x) { return x.Broadcast(exact.sizes()).Head(kCompared); };
  const List<double> wanted = head(exact).values<double>();
  const List<List<double>> parts = dequantize.operands().Map(
      [&](Value part) { return head(*part.constant()).values<double>(); });
  double error = 0;
  double signal = 0;
  for (int64_t i = 0; i < wanted.size(); ++i) {
    error += std::pow((parts[0][i] - parts[2][i]) * parts[1][i] - wanted[i], 2);
    signal += std::pow(wanted[i], 2);
  }
  return error == 0 ? 0 : std::sqrt(error / signal);
}

}  // namespace

std::string NameOf(Precision precision) {
  // In the order of Precision.
  constexpr std::array kNames = {"float32", "float16", "dynamic", "int8", "int16x8", "int4"};
  return kNames.at(static_cast<size_t>(precision));
}

std::string Percent(double fraction) {
  return fraction >= 1 ? absl::StrFormat("%.0f%%", 100 * fraction)
                       : absl::StrFormat("%.3g%%", 100 * fraction);
}

Diagnostic NoteOnError(const std::string& subject, const QuantizationError& error,
                       const List<std::string>& worst_stages) {
  if (error.has_blank_answers && error.worst() == 0) {
    return Diagnostic::Of({Code::kQuantizationError, subject,
                           "not measured, since the float model gives only zeros on the ",
                           error.samples, " samples that judge it",
                           Advice("give samples in which it finds something")});
  }
  const List<std::string> figures = error.outputs.Map([](const OutputError& each) {
    return Cat(
        Percent(each.relative_rms), " in ", Quote(each.output), each.part,
        each.top_agreement ? Cat(" with ", Percent(*each.top_agreement), " top-1 agreement") : "",
        each.divergence ? absl::StrFormat(" and a KL divergence of %.3g", *each.divergence) : "");
  });
  const std::string samples =
      error.is_held_out ? Cat(error.samples, " held-out sample", error.samples == 1 ? "" : "s")
                        : Cat("the calibration samples, since ", error.samples,
                              " are too few to hold any out; other inputs will do worse");
  const std::string blame =
      worst_stages.empty() ? "" : "; most of it comes from " + Join(worst_stages.Map(Quote), ", ");
  return Diagnostic::Of({Code::kQuantizationError, subject, "off by ", Join(figures, ", "),
                         " (RMS over the float answers' variation, on ", samples, ')', blame});
}

Diagnostic NoteOnWeights(const std::string& subject, const Graph& source, const Graph& quantized) {
  double worst = 0;
  std::string where;
  const auto compare = [&](const Graph& before, const Graph& after) {
    for (const Node* node : after.InOrder()) {
      if (node->id() >= before.id_limit()) continue;
      for (int64_t i = 0; i < node->operands().size(); ++i) {
        const Tensor* exact = before.node(node->id()).operand(i).constant();
        if (exact == nullptr || !IsQuantizedConstant(node->operand(i))) continue;
        const double error = RoundingErrorOf(*exact, node->operand(i).node());
        if (error > worst) std::tie(worst, where) = std::pair(error, node->name());
      }
    }
  };
  compare(source, quantized);
  const List<Graph*> before = SubgraphsOf(source);
  const List<Graph*> after = SubgraphsOf(quantized);
  for (int64_t i = 0; i < after.size(); ++i) compare(*before[i], *after[i]);
  const std::string found =
      worst == 0 ? "rounding changes no weight"
                 : Cat("rounding changes weights by up to about ", Percent(worst), " RMS, in ",
                       Quote(where), ", and the answers often by many times that");
  return Diagnostic::Of({Code::kQuantizationError, subject, "not measured; ", found,
                         Advice("give ", Option::kCalibration, " to measure it")});
}

Diagnostic NoteOnPrecisions(const std::string& subject, const Graph& source,
                            const Quantized& quantized) {
  constexpr int64_t kMostNamed = 6;
  std::map<Precision, List<std::string>, std::greater<>> layers;
  const auto add_layers = [&](const Graph& before, const GraphPlan& plan, const Graph& after) {
    for (const Stage& stage : StagesOf(before)) {
      const Node& first = *stage.nodes[0];
      if (first.Is(ops::kInput) || !first.attrs().subgraphs().empty()) continue;
      // A table of single numbers holds the scales of another.
      if (first.Is(ops::kGather) && first.operand(0).dim(-1) == 1) continue;
      // Very small weights stay as they are, whatever the plan says.
      const Values& operands = after.node(first.id()).operands();
      Precision planned = plan.PrecisionOf(first);
      if (planned == Precision::kInt4 && !operands.Any(HasBlocks)) planned = Precision::kDynamic;
      const bool is_rounded = HasIntegerActivations(planned) || operands.Any(IsQuantizedConstant);
      layers[is_rounded ? planned : Precision::kFloat32].push_back(stage.name());
    }
  };
  add_layers(source, quantized.plan.main, *quantized.graph);
  const List<Graph*> before = SubgraphsOf(source);
  const List<Graph*> after = SubgraphsOf(*quantized.graph);
  for (int64_t i = 0; i < after.size(); ++i) {
    add_layers(*before[i], quantized.plan.subgraphs[i], *after[i]);
  }

  std::string text = layers.empty() ? "there are no layers" : "";
  for (const auto& [precision, names] : layers) {
    const List<std::string> listed = names.Sub(0, std::min(names.size(), kMostNamed)).Map(Quote);
    text += text.empty() ? Cat(names.size(), names.size() == 1 ? " layer in " : " layers in ",
                               NameOf(precision))
                         : Cat("; ", names.size(), " in ", NameOf(precision), " (",
                               Join(listed, ", "), names.size() > kMostNamed ? ", ...)" : ")");
  }
  return Diagnostic::Of({Code::kChosenPrecisions, subject, text});
}

Diagnostic WarningOfDisparity(const RangeDisparity& disparity) {
  return Diagnostic::Of({Code::kDisparateRanges, SourceNode{disparity.concat}, "concat ",
                         Quote(disparity.concat), " joins very different ranges: ",
                         Quote(disparity.part), " gets 1/", std::lround(disparity.ratio),
                         " of the levels", Advice("rescale it, or try ", Option::kKeepFloat)});
}

List<Diagnostic> NotesOnBlocks(const AdaptedBlocks& adapted, bool will_quantize) {
  List<Diagnostic> notes;
  if (adapted.layers > 0) {
    notes.push_back(Diagnostic::Of(
        {Code::kChosenPrecisions, adapted.layers, adapted.layers == 1 ? " layer" : " layers",
         " in int4, with the source's integers; the runtime rounds each row of their inputs to 8 "
         "bits, so the results are not exactly the source's"}));
  }
  for (const auto& [reason, names] : adapted.widened) {
    const std::string others = names.size() > 1 ? Cat(" and ", names.size() - 1, " more") : "";
    notes.push_back(Diagnostic::Of(
        {Code::kWidenedWeights, SourceNode{names[0]}, "the weights of ", Quote(names[0]), others,
         " are in blocks, but ", will_quantize ? "are rounded again" : "become float32", ", since ",
         reason,
         will_quantize ? Advice() : Advice(Option::kQuantize, " would make them small again")}));
  }
  return notes;
}

List<Diagnostic> NotesOnFloatOps(const List<FloatOp>& float_ops) {
  std::map<std::pair<std::string, std::string>, List<FloatOp>> groups;
  for (const FloatOp& op : float_ops) groups[{op.reason.Worded(nullptr), op.op}].push_back(op);
  List<Diagnostic> notes;
  for (const auto& [key, group] : groups) {
    const FloatOp& first = group[0];
    const std::string others = group.size() > 1 ? Cat(" and ", group.size() - 1, " more") : "";
    notes.push_back(Diagnostic::Of({Code::kLeftInFloat, SourceNode{first.node}, first.op, ' ',
                                    Quote(first.node), others, ": ", first.reason}));
  }
  return notes;
}

}  // namespace liteconv
