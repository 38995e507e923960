#include "converter/tflite/select/select.h"

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "converter/tflite/select/in_place.h"
#include "converter/tflite/select/outputs.h"
#include "converter/tflite/uses.h"
#include "ir/ops/convolution.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "ir/ops/sizes.h"
#include "ir/ops/stored.h"
#include "ir/state.h"
#include "passes/kernels/support.h"
#include "passes/kernels/table.h"

namespace liteconv::tflite {
namespace {

Kernel SelectRecode(const Node& recode) {
  const bool quantizes = recode.type().is_quantized();
  Require(quantizes || recode.operand(0).type().is_quantized(),
          "neither its operand nor its result is quantized");
  return MakeKernel(quantizes ? Builtin::QUANTIZE : Builtin::DEQUANTIZE, recode.operands(),
                    recode.result());
}

// A weight that the file holds in 8 or 16 bits, but that float kernels read.
Kernel SelectQuantizedWeight(const Node& dequantize) {
  const Values& parts = dequantize.operands();
  const Value stored = AsStored(parts[0], parts[1], parts[2]);
  Require(static_cast<bool>(stored), "the format cannot hold these scales and zero points");
  return MakeKernel(Builtin::DEQUANTIZE, {stored}, dequantize.result());
}

// Sets the options that depend on how the operands are stored.
void AdaptToStorage(Kernel& kernel) {
  const auto type = [&](int64_t input) { return StoredType(kernel.inputs[input]); };
  if (auto* dense = kernel.options.AsFullyConnectedOptions()) {
    dense->asymmetric_quantize_inputs = type(0) == DType::kF32 && type(1) == DType::kI8;
  }
  if (auto* add = kernel.options.AsAddOptions()) add->pot_scale_int16 = type(0) != DType::kI16;
  if (auto* sub = kernel.options.AsSubOptions()) sub->pot_scale_int16 = type(0) != DType::kI16;
}

// Gives both operands of a quantized elementwise kernel one rank, where the GPU would not.
void AlignRanks(Kernel& kernel, const Platform& platform) {
  const Values& inputs = kernel.inputs;
  if (inputs.size() != 2 || !inputs[0] || !inputs[0].type().is_quantized() ||
      !kernel.outputs[0].node().op().Has(kElementwise) ||
      !SelectionAvoids(platform, SpecOf(kernel.code), UseOf(kernel))) {
    return;
  }
  Value& lower = kernel.inputs[inputs[0].rank() < inputs[1].rank() ? 0 : 1];
  lower =
      CopyOf(lower, ops::kReshape, {kShape(ExtendToRank(lower.shape(), kernel.outputs[0].rank()))});
}

std::optional<Kernel> Select(const Node& node, const Platform& platform, Cuts& cuts) {
  if (node.Is(ops::kInput) || node.Is(ops::kStored)) return std::nullopt;
  const Value result = node.result();
  if (node.Is(ops::kRecode)) return SelectRecode(node);
  if (IsQuantizedConstant(result)) return SelectQuantizedWeight(node);
  if (node.Is(ops::kClamp)) return SelectClamp(node, platform);
  if (node.Is(ops::kConstant)) return SelectRepeatedConstant(node, platform);
  if (node.Is(ops::kShapeOf)) return SelectShape(node.operand(0), result);
  if (node.shape().Contains(0) && !IsStatic(node.shape())) {
    RefuseFreeSizes(
        {}, "needs a fixed size, since the runtime mishandles an empty tensor of dynamic shape");
  }
  if (node.Is(ops::kBroadcast)) return SelectBroadcast(node, platform);
  if (auto kernel = SelectSlicing(node, platform, cuts)) return kernel;
  if (auto kernel = SelectControlFlow(node)) return kernel;
  if (auto kernel = SelectNoise(node)) return kernel;
  if (auto kernel = SelectSearch(node)) return kernel;
  if (auto kernel = SelectMovement(node, platform)) return kernel;
  if (auto kernel = SelectArithmetic(node, platform)) return kernel;
  Refuse(Code::kNoKernel, "the runtime has no kernel for it");
}

// Micro casts no uint8, but dequantizes it. With a scale of 1, that gives the same floats.
void DequantizeByteInputs(Graph& graph, const Runtime& runtime) {
  if (TakesType(runtime, SpecOf(Builtin::CAST), DType::kU8)) return;
  for (Node* input : graph.inputs()) {
    const Value bytes = input->result();
    const Node* cast = bytes.HasOneUse() ? bytes.uses()[0].user : nullptr;
    if (bytes.dtype() != DType::kU8 || IsState(*input) || cast == nullptr ||
        !cast->Is(ops::kCast) || cast->type().dtype != DType::kF32) {
      continue;
    }
    // Only an unused input can change its type.
    const Value stand_in = Filled(graph, cast->type(), 0);
    graph.set_origin(cast->name());
    graph.ReplaceUses(cast->result(), stand_in);
    graph.Erase(*bytes.uses()[0].user);
    graph.Retype(*input, {DType::kF32, bytes.shape(), PerTensor(StorageType::kU8, 1)});
    graph.ReplaceUses(stand_in, Recode(bytes, nullptr));
  }
}

bool CanDequantize(const Runtime& runtime, const Node& weight) {
  const auto fails = [&](const Use& use) {
    const Node& layer = *use.user;
    return layer.Is(ops::kConv) && Lacks(runtime, *KernelFor(layer), when::kDequantizedGroups) &&
           when::kDequantizedGroups.HoldsFor(UseOf(layer));
  };
  return !HasGapFor(runtime, SpecOf(Builtin::DEQUANTIZE), UseOf(weight)) &&
         std::ranges::none_of(weight.result().uses(), fails);
}

// Only now is it known which quantized weights no integer kernel reads.
void WidenWeightsThatCannotBeDequantized(Graph& graph, const Runtime& runtime) {
  for (Node* node : graph.InOrder()) {
    if (node->Is(ops::kDequantize) && IsQuantizedConstant(node->result()) &&
        !CanDequantize(runtime, *node)) {
      graph.set_origin(node->name());
      graph.ReplaceUses(node->result(), SpellOutQuantization(*node));
    }
  }
}

// The runtime starts a seeded generator over whenever it prepares the op: after each change of a
// size, and in a subgraph for each call. There the numbers would repeat, so it gets no seed.
void DropSeedsThatWouldRestart(const Graph& graph, bool is_subgraph, List<Kernel>& kernels) {
  const bool is_prepared_once =
      !is_subgraph && graph.sizes().empty() &&
      graph.inputs().All([](const Node* input) { return IsStatic(input->shape()); }) &&
      kernels.All([](const Kernel& kernel) { return kernel.subgraphs.empty(); });
  for (Kernel& kernel : kernels) {
    if (!is_prepared_once && kernel.options.AsRandomOptions() != nullptr)
      kernel.options.Set(fb::RandomOptionsT());
  }
}

const Type kSizeType{DType::kI32, {}};

class Scheduler {
 public:
  explicit Scheduler(const Platform& platform) : platform_(platform) {}

  Schedule Run(Graph& graph, const Dims& passed_sizes) {
    const Values passed =
        passed_sizes.Map([&](Dim size) { return FromDims(graph, kSizeType, {size}); });
    available_.insert(passed.begin(), passed.end());
    for (int64_t i = 0; i < passed.size(); ++i) sizes_[passed_sizes[i]] = passed[i];
    for (const Node* size : graph.sizes()) sizes_[(*size)[kSymbol][0]] = size->operand(0);
    for (const Node* output : graph.outputs()) {
      Open(output->operand(0));
      while (!path_.empty()) {
        auto& [kernel, next] = path_.back();
        if (next == kernel.inputs.size()) {
          order_.push_back(std::move(kernel));
          path_.pop_back();
        } else if (Value& input = kernel.inputs[next++]) {
          input = Shared(input);
          Open(input);
        }
      }
    }
    return {std::move(order_), passed};
  }

 private:
  struct Pending {
    Kernel kernel;
    int64_t next_input;
  };

  // The scalar that holds a size which does not come from an input's shape.
  Value SizeHolder(Value value) const {
    const Node* dims = value.DefinedBy(ops::kDims);
    if (dims == nullptr || value.type() != kSizeType) return {};
    const auto found = sizes_.find((*dims)[kElements][0]);
    return found == sizes_.end() ? Value() : found->second;
  }

  std::optional<Kernel> KernelComputing(Value value) {
    if (const Value holder = SizeHolder(value)) {
      return MakeKernel(Builtin::SQUEEZE, {holder}, value, fb::SqueezeOptionsT());
    }
    // A variable has to be reset in each invocation, but the runtime computes a TILE of constants
    // only once.
    if (variables_.contains(value)) return BroadcastTo(value.node().operand(0), value.node());
    if (value.DefinedBy(ops::kDims) != nullptr) return SelectDims(value.node(), counts_);
    return Select(value.node(), platform_, cuts_);
  }

  // Selection makes its operands anew for each kernel; equal ones become one tensor.
  Value Shared(Value value) {
    if (const Value holder = SizeHolder(value)) return holder;
    const Node& node = value.node();
    if (!node.Is(ops::kDims) && !node.Is(ops::kConstant)) return value;
    Values& alike = leaves_[node.attrs().Hash()];
    for (const Value known : alike) {
      if (known.node().Is(node.op()) && known.node().attrs() == node.attrs()) return known;
    }
    alike.push_back(value);
    return value;
  }

  void Open(Value value) {
    if (!available_.insert(value).second) return;
    value.graph().set_origin("");
    std::optional<Kernel> kernel = WithDefaultCode(Code::kNoKernel, [&] {
      return InContext([&] { return At(value.node()); }, [&] { return KernelComputing(value); });
    });
    if (!kernel) return;
    AdaptToStorage(*kernel);
    AlignRanks(*kernel, platform_);
    available_.insert(kernel->outputs.begin(), kernel->outputs.end());
    variables_.insert(kernel->variables.begin(), kernel->variables.end());
    path_.push_back({std::move(*kernel), 0});
  }

  const Platform& platform_;
  absl::flat_hash_set<Value> available_;
  absl::flat_hash_set<Value> variables_;
  absl::flat_hash_map<size_t, Values> leaves_;
  absl::flat_hash_map<Dim, Value> sizes_;
  Cuts cuts_;
  ElementCounts counts_;
  List<Pending> path_;
  List<Kernel> order_;
};

}  // namespace

bool Covers(Builtin code, Value value, const Platform& platform) {
  const KernelSpec& spec = SpecOf(code);
  return spec.Computes(StoredType(value)) && TakesTypeOf(RuntimeOf(platform.target), spec, value);
}

Schedule SelectKernels(Graph& graph, const Platform& platform,
                       const std::optional<Dims>& passed_sizes, const List<Node*>& inside) {
  if (platform.target == Target::kGpu) WidenWeightsThatCannotBeDequantized(graph, kGpuRuntime);
  graph.EraseUnused();
  if (!passed_sizes) DequantizeByteInputs(graph, RuntimeOf(platform.target));
  SeparateOutputs(graph, passed_sizes.has_value(), platform, inside);
  Schedule schedule = Scheduler(platform).Run(graph, passed_sizes.value_or(Dims()));
  if (!passed_sizes) CopyEmptyOutputs(graph, schedule.kernels);
  DropSeedsThatWouldRestart(graph, passed_sizes.has_value(), schedule.kernels);
  schedule.kernels = GuardSharedMemory(std::move(schedule.kernels), inside);
  return schedule;
}

}  // namespace liteconv::tflite
