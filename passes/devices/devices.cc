#include "passes/devices/devices.h"

#include <algorithm>

#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "ir/ops/quantization.h"
#include "ir/ops/reduction.h"
#include "passes/devices/int32.h"
#include "passes/devices/substitutes.h"
#include "passes/kernels/support.h"
#include "passes/kernels/table.h"
#include "passes/legalize/legalize.h"
#include "passes/rules/loops.h"

namespace liteconv {
namespace {

bool IsCalledFor(const Platform& platform, const Node& node, std::string_view rule) {
  const KernelSpec* spec = KernelFor(node);
  return spec != nullptr && CallsForSubstitute(platform, *spec, UseOf(node), rule);
}

Rule AsRule(const Platform& platform, const DeviceSubstitute& substitute) {
  return {substitute.name, OpsSubstitutedOn(platform, substitute.name), [=](const Node& node) {
            return IsCalledFor(platform, node, substitute.name)
                       ? substitute.apply(node)
                       : Decline("the platform gets this use right");
          }};
}

// The gap is the pad's, but it is the pool after it that has to go.
Rule AverageRule(const Platform& platform) {
  constexpr std::string_view kName = "average-as-depthwise";
  const bool is_needed = !OpsSubstitutedOn(platform, kName).empty();
  return {kName, List<const Op*>(is_needed ? 1 : 0, &ops::kAvgPool), [=](const Node& pool) {
            const Node* pad = pool.operand(0).DefinedBy(ops::kPad);
            return pad != nullptr && IsCalledFor(platform, *pad, kName)
                       ? AverageAsDepthwise(pool)
                       : Decline("no pad would be merged into it");
          }};
}

// A loop that collects rows would otherwise copy them all twice in each step, to give the update
// the rank that the GPU needs and to take it away again.
Rewrite LiftCollectedRows(const Node& loop, const Platform& platform) {
  const Ints added = Range(StateCount(loop)).Map([&](int64_t state) -> int64_t {
    const Value next = NextState(loop, state);
    const Node* reshape = next.DefinedBy(ops::kReshape);
    const Node* update =
        (reshape != nullptr ? reshape->operand(0) : next).DefinedBy(ops::kDynamicUpdateSlice);
    const bool is_lifted =
        update != nullptr &&
        (update->shape() == next.shape() ? IsCalledFor(platform, *update, "lift-to-rank-4")
                                         : update->type().rank() == kGpuRuntime.highest_rank);
    return is_lifted ? std::max<int64_t>(kGpuRuntime.highest_rank - next.rank(), 0) : 0;
  });
  if (added.AllAre(0)) return Decline("no state is updated at a higher rank");
  return Rewrite(WithLeadingAxesOnStates(loop, added));
}

// The GPU merges a normalization into one kernel, which takes the variance as the mean square less
// the squared mean. Beside a large mean that leaves no digit, so the values go near zero first.
// x - mean(x) -> y - mean(y), where y = x - x[0]
Rewrite ShiftBeforeNormalizing(const Node& centred) {
  const Value x = centred.operand(0);
  const Node* mean = centred.operand(1).DefinedBy(ops::kMean);
  const auto squares = [](const Use& use) {
    return use.user->Is(ops::kMul) && use.user->operand(0) == use.user->operand(1);
  };
  if (mean == nullptr || mean->operand(0) != x || !(*mean)[kKeepDims] || !IsFloat(x.dtype()) ||
      std::ranges::none_of(centred.result().uses(), squares)) {
    return Decline("it is no difference from a mean that is then squared");
  }
  if (x.shape() == mean->shape()) return Decline("the mean is of one element");
  const Node* earlier = x.DefinedBy(ops::kSub);
  if (earlier != nullptr && earlier->operand(1).shape() == mean->shape()) {
    return Decline("its values are shifted already");
  }
  const Value shifted = x - Slice(x, Dims(x.rank(), 0), mean->shape());
  return shifted - Rebuild(*mean, {shifted});
}

// concat(a, b, c, ...) -> concat(concat(a, b), concat(c, ...), ...)
Rewrite ConcatInSteps(const Node& concat, int64_t most) {
  const Values& parts = concat.operands();
  if (parts.size() <= most) return Decline("the kernel takes so many operands");
  Values groups;
  for (int64_t first = 0; first < parts.size(); first += most) {
    groups.push_back(Concat(parts.Sub(first, std::min(first + most, parts.size())), concat[kAxis]));
  }
  return Concat(groups, concat[kAxis]);
}

// A kernel that only copies a constant would be left to the CPU.
bool ComputeConstantOutputs(Graph& graph) {
  bool changed = false;
  for (Node* output : graph.outputs()) {
    if (!IsWeight(output->operand(0)) || graph.inputs().empty()) continue;
    graph.set_origin(output->name());
    graph.SetOperand(*output, 0, AtRunTime(output->operand(0), graph.inputs()[0]->result()));
    changed = true;
  }
  return changed;
}

}  // namespace

Rules DeviceRules(const Platform& platform) {
  const Runtime& runtime = RuntimeOf(platform.target);
  const bool lacks_types = !std::empty(runtime.avoided_types);
  const int64_t most = (KernelNamed("CONCATENATION").*runtime.part).most_operands;
  const auto only_if = [](bool is_needed, const List<const Op*>& roots) {
    return is_needed ? roots : List<const Op*>();
  };
  const Rules types = {
      {"drop-idle-cast", only_if(lacks_types, {&ops::kCast}), DropIdleCast},
      {"retype", only_if(lacks_types, AllOps()),
       [&runtime](const Node& node) { return Retype(node, runtime); }},
  };
  const DeviceSubstitutes substitutes = FunctionSubstitutes() + IndexingSubstitutes() +
                                        LayerSubstitutes() + AxisSubstitutes() +
                                        OperandSubstitutes();
  return types + substitutes.Map(std::bind_front(AsRule, platform)) +
         Rules{AverageRule(platform),
               {"lift-collected-rows", only_if(platform.target != Target::kMicro, {&ops::kWhile}),
                [=](const Node& loop) { return LiftCollectedRows(loop, platform); }},
               {"shift-before-normalizing", only_if(platform.target == Target::kGpu, {&ops::kSub}),
                ShiftBeforeNormalizing},
               {"concat-in-steps", only_if(most != kUnlimited, {&ops::kConcat}),
                [=](const Node& concat) { return ConcatInSteps(concat, most); }}};
}

bool PrepareForDevice(Graph& graph, const Platform& platform) {
  const Runtime& runtime = RuntimeOf(platform.target);
  bool changed = std::ranges::count(runtime.rejected, &when::kOnlyConstants) > 0 &&
                 ComputeConstantOutputs(graph);
  if (std::empty(runtime.avoided_types)) return changed;
  for (Graph* each : WithSubgraphs(graph)) changed |= ComputeInInt32(*each, runtime.avoided_types);
  return changed;
}

}  // namespace liteconv
