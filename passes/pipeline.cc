#include "passes/pipeline.h"

#include "ir/ops/movement.h"
#include "ir/ops/stored.h"
#include "ir/verifier.h"
#include "passes/devices/devices.h"
#include "passes/driver.h"
#include "passes/float32.h"
#include "passes/layout/layout.h"
#include "passes/legalize/legalize.h"
#include "passes/rules/control_flow.h"
#include "passes/rules/rules.h"

namespace liteconv {
namespace {

struct Pass {
  std::string name;
  Rules rules;
  // For a pass that is more than its rules applied until none does. False if nothing changed.
  std::function<bool(Graph&, const Rules&, const PassOptions&)> run = ApplyRules;
};

// ChooseLayouts() is no rule of the driver, so its attempts are told here: it fired at the nodes
// that it built anew, and declined at the transposes that it left.
bool ChooseAndExplain(Graph& graph, const PassOptions& options) {
  const int64_t first_new = graph.id_limit();
  const bool flipped = ChooseLayouts(graph);
  if (!options.after_attempt) return flipped;
  for (const Node* node : graph.InOrder()) {
    const bool is_transpose = node->Is(ops::kTranspose);
    if (node->id() >= first_new && !is_transpose && !node->operands().empty()) {
      options.after_attempt({kChooseLayouts, *node, ""});
    } else if (!flipped && is_transpose) {
      options.after_attempt({kChooseLayouts, *node, "no other layout around it moves fewer bytes"});
    }
  }
  return flipped;
}

bool OptimizeLayout(Graph& graph, const Rules& rules, const PassOptions& options) {
  // Each round lowers the cost, and real models need two or three.
  constexpr int kMostRounds = 16;
  const Rules cleanup = ReshapeRules() + TransposeRules();
  bool changed = false;
  const auto choose = [&] {
    for (int round = 0; round < kMostRounds; ++round) {
      if (!options.IsEnabled(kChooseLayouts)) return;
      bool flipped = false;
      for (Graph* each : WithSubgraphs(graph)) flipped |= ChooseAndExplain(*each, options);
      if (!flipped) return;
      changed = true;
      if (options.after_rule) options.after_rule(kChooseLayouts, graph);
      ApplyRules(graph, cleanup, options);
    }
  };
  changed |= ApplyRules(graph, cleanup + AbsorbTransposeRules(), options);
  choose();
  // Sinking what is left lets the ops after a convolution fuse into it.
  changed |= ApplyRules(graph, rules, options);
  choose();
  return changed;
}

bool ChannelsLast(Graph& graph, const Rules& /*rules*/, const PassOptions& /*options*/) {
  MakeInterfaceChannelsLast(graph);
  return true;
}

bool Float32(Graph& graph, const Rules& /*rules*/, const PassOptions& /*options*/) {
  ComputeInFloat32(graph, true);
  return true;
}

bool Legalize(Graph& graph, const Rules& rules, const PassOptions& options) {
  const bool prepared = PrepareForDevice(graph, options.platform);
  return ApplyRules(graph, rules, options) || prepared;
}

List<Pass> MakePasses(const PassOptions& options) {
  const Platform& platform = options.platform;
  // These rules make values that would be rounded, or have wider ranges.
  const auto in_float = [&](const Rules& rules) { return options.will_quantize ? Rules() : rules; };
  const auto for_xnnpack = [&](const Rules& rules) {
    return platform.target == Target::kCpu ? rules : Rules();
  };
  const Rules simplify = AlgebraRules() + BroadcastRules() + MovementRules() + QuantizationRules() +
                         ReshapeRules() + TransposeRules() + ControlFlowRules(platform);
  const Rules raise = ActivationRules() + RaiseReductionRules() + RaiseWindowRules() +
                      for_xnnpack(PatchRules()) + CounterRules() + HoistingRules() +
                      LstmRules(options);
  const Rules absorb = AbsorbTransposeRules();
  const auto move = [&](Direction direction) {
    return ReshapeRules() + TransposeRules() + MoveTransposeRules(direction, false);
  };
  return {
      {"channels-last", {}, ChannelsLast},
      {"float32", {}, Float32},
      {"simplify", simplify},
      {"raise", simplify + raise},
      {"lower", simplify + FlatteningRules(platform) + ContractionRules() + LowerWindowRules()},
      {"layout", simplify + absorb + MoveTransposeRules(Direction::kTowardsEnd, true),
       OptimizeLayout},
      {"fuse", FusionRules(options.will_quantize) + simplify + absorb + ActivationRules() +
                   ReshapeMotionRules() + AttentionRules() + NarrowingRules() +
                   in_float(NormalizationRules()) + ShuffleRules() +
                   for_xnnpack(UnpackingRules() + RowMoveRules())},
      {"legalize",
       SubstituteRules(platform) + ExpansionRules() + TailRules(platform, options.will_quantize) +
           LoopRules() + EmptyRules() + PaddingRules() + TypeRules() + RankRules(platform) +
           in_float(for_xnnpack(DepthwiseRules()) + UnitClampRules()) + MirrorPadRules(platform) +
           ReshapeRules() + DeviceRules(platform),
       Legalize},

      {"move-transposes", absorb + move(Direction::kTowardsEnd)},
      {"move-transposes:no-fold", move(Direction::kTowardsEnd)},
      {"move-transposes:begin", absorb + move(Direction::kTowardsBeginning)},
      {"move-transposes:begin:no-fold", move(Direction::kTowardsBeginning)},
      {"unroll-batch-matmul", simplify + UnrollRules()},
  };
}

// The passes with all their rules: a release 0.0 lacks every kernel, and so needs every substitute.
List<Pass> AllPasses() { return MakePasses({.platform = {.runtime = Release{0, 0}}}); }

}  // namespace

List<std::string> DefaultPipeline(const PassOptions& options) {
  List<std::string> names = {"simplify", "raise", "lower", "layout", "fuse", "legalize"};
  return options.channels_last ? names.Inserting(0, "channels-last") : names;
}

void VerifyAfter(const std::string& pass, const Graph& graph) {
  try {
    Verify(graph);
  } catch (const Refusal& refusal) {
    ThrowInternalError({"after pass ", pass, ": ", refusal.diagnostic()});
  }
}

void RunPasses(Graph& graph, const List<std::string>& names, const PassOptions& options) {
  // Rules build nodes with plain types, so they would drop the rounding that these types stand for.
  Require(!UsesQuantizedTypes(graph), "quantized types must be unfolded before a pass runs");
  const List<Pass> passes = MakePasses(options);
  bool is_verified = false;
  for (const std::string& name : names) {
    const int64_t index = passes.Map([](const Pass& pass) { return pass.name; }).IndexOf(name);
    if (index < 0)
      Refuse(Code::kInvalidOption, "there is no pass ", Quote(name), Suggestion(name, PassNames()));
    const Pass& pass = passes[index];
    if (options.before_pass) options.before_pass(name);
    if (pass.run(graph, pass.rules, options) || !is_verified) {
      VerifyAfter(name, graph);
      is_verified = true;
    }
    if (options.after_pass) options.after_pass(name, graph);
  }
}

List<std::string> PassNames() {
  return AllPasses().Map([](const Pass& pass) { return pass.name; });
}

List<std::string> RuleNames() {
  List<std::string> names = {std::string(kChooseLayouts)};
  for (const Pass& pass : AllPasses()) {
    for (const Rule& rule : pass.rules) {
      if (!names.Contains(std::string(rule.name))) names.emplace_back(rule.name);
    }
  }
  return names;
}

}  // namespace liteconv
