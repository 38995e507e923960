#include "passes/quantize/fold.h"

#include "ir/ops/contraction.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/lstm.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "ir/ops/reduction.h"
#include "ir/ops/stored.h"
#include "passes/kernels/integer_forms.h"
#include "passes/match.h"
#include "passes/pipeline.h"
#include "passes/quantize/recurrent.h"

namespace liteconv {
namespace {

// Whether a quantized weight that float ops read stays quantized in the file, behind a DEQUANTIZE.
// It has to be large enough to pay for that op, and have a form that the kernel takes.
bool StaysQuantized(const Node& weight) {
  constexpr int64_t kFewestElements = 1024;
  const Values& parts = weight.operands();
  const Tensor& elements = *parts[0].constant();
  if (elements.dtype() == DType::kF16) return SplatOf(parts[1]) == 1 && SplatOf(parts[2]) == 0;
  if (ByteWidth(elements.dtype()) != 1 || elements.count() < kFewestElements ||
      HasBlocks(weight.result())) {
    return false;
  }
  const SharedQuantization quantization = QuantizationOf(parts[0], parts[1], parts[2]);
  if (!quantization ||
      !quantization->scales.All([](float scale) { return std::isnormal(scale); })) {
    return false;
  }
  return quantization->granularity == Granularity::kTensor ||
         (quantization->storage == StorageType::kI8 && quantization->zero_points.AllAre(0));
}

bool FeedsSoftmax(Value value) {
  const Node* user = OnlyUser(value);
  while (user != nullptr && user->op().Has(kMovesData)) user = OnlyUser(user->result());
  return user != nullptr && (user->Is(ops::kSoftmax) || user->Is(ops::kLogSoftmax));
}

// Puts a lower bound on float logits that are about to be quantized. A masked logit such as -1e38
// overflows 32 bits in the builtin QUANTIZE, and a negative zero point then wraps it around to the
// highest level. Returns whether the graph changed.
bool BoundFloatLogits(Graph& graph, const IntegerOptions& options) {
  const IntegerAnalysis analysis(graph, options);
  bool changed = false;
  for (Node* node : graph.InOrder()) {
    const std::optional<Grid> grid =
        node->Is(ops::kFakeQuant) ? analysis.GridOf(*node) : std::nullopt;
    if (!grid || grid->zero_point >= 0 || !FeedsSoftmax(node->result())) continue;
    const Value x = node->operand(0);
    const bool is_stored = analysis.KernelOf(x.node()) != nullptr || analysis.GridOf(x.node()) ||
                           (x.node().Is(ops::kInput) && options.ports.TypeOf(x.node()));
    if (is_stored || IsLayer(x.node())) continue;
    graph.set_origin(node->name());
    graph.SetOperand(*node, 0, Max(x, Scalar(x, grid->lowest())));
    changed = true;
  }
  return changed;
}

Value AsPlainConstant(Value weight) {
  return weight.constant() != nullptr ? weight : SpellOutQuantization(weight.node());
}

// `value` as a kernel is to read it: stored on `grid`, or as floats if there is none.
Value Recoded(Value value, const std::optional<Grid>& grid) {
  if (IsWeight(value)) {
    if (grid) return grid->Store(AsPlainConstant(value));
    const bool stays = IsQuantizedConstant(value) && StaysQuantized(value.node());
    return stays ? value : AsPlainConstant(value);
  }
  if (GridOf(value.type()) == grid) return value;
  for (const Use use : value.uses()) {
    if (use.user->Is(ops::kRecode) && GridOf(use.user->type()) == grid) return use.user->result();
  }
  return Recode(value, grid ? grid->ToQuantization() : nullptr);
}

// Visits the nodes with their operands first, and gives each operand the storage that it needs.
class Folder {
 public:
  Folder(Graph& graph, const IntegerOptions& options)
      : graph_(graph), options_(options), analysis_(graph, options) {}

  void Fold() {
    for (Node* node : graph_.InOrder()) {
      graph_.set_origin(node->name());
      if (node->Is(ops::kInput)) continue;
      if (node->Is(ops::kOutput)) {
        FoldOutput(*node);
      } else if (const IntegerAnalysis::Kernel* kernel = analysis_.KernelOf(*node)) {
        FoldKernel(*node, *kernel);
      } else if (!IsQuantization(*node)) {
        FoldFloat(*node);
      } else if (!IsQuantizedConstant(node->result())) {
        FoldBoundary(*node);
      }
    }
    graph_.EraseUnused();
  }

 private:
  void FoldKernel(Node& node, const IntegerAnalysis::Kernel& kernel) {
    for (const int64_t i : ActivationOperands(node)) {
      // PAD fills with the zero point by itself.
      if (node.Is(ops::kPad) && SplatOf(node.operand(i)) == 0) continue;
      graph_.SetOperand(node, i,
                        Recoded(node.operand(i), kernel.operands[i].In(analysis_.byte_type())));
    }
    if (IsLayer(node)) StoreWeights(node, analysis_.weight_form(), kernel.operands[0]);
    if (!kernel.result) return;
    if (node.Is(ops::kLstm)) StoreGatesAndState(node, kernel.operands[0], *kernel.result);
    graph_.SetQuantization(node.result(),
                           kernel.result->In(analysis_.byte_type()).ToQuantization());
  }

  // The kernel takes a vector of i32 and yields a matrix, so the gather is built anew.
  bool FoldRowLookup(Node& gather) {
    const Value table = gather.operand(0);
    if (!IsQuantizedConstant(table)) return false;
    const bool has_row_scales = options_.looks_up_rows && !SplatOf(table.node().operand(1));
    const Value stored = HasBlocks(table) ? options_.block_types->Store(table)
                         : has_row_scales ? StoredAsTheyAre(table)
                                          : Value();
    if (!stored) return false;
    const Value indices = Flatten(Cast(gather.operand(1), DType::kI32));
    const Value rows = graph_.Add(ops::kGather, {stored, indices}, gather.attrs()).result();
    graph_.ReplaceUses(gather.result(), Reshape(rows, gather.shape()));
    return true;
  }

  void FoldFloat(Node& node) {
    if (PicksRows(node) && FoldRowLookup(node)) return;
    if (node.Is(ops::kFullyConnected) && HasBlocks(node.operand(1))) {
      if (const Value stored = options_.block_types->Store(node.operand(1))) {
        for (const int64_t i : {0, 2}) {
          graph_.SetOperand(node, i, Recoded(node.operand(i), std::nullopt));
        }
        return graph_.SetOperand(node, 1, stored);
      }
    }
    const bool is_hybrid = options_.hybrid && HasHybridKernel(node) &&
                           HasForm(node.operand(1), WeightForm::kSymmetric);
    for (int64_t i = 0; i < node.operands().size(); ++i) {
      if (!is_hybrid || i != 1) graph_.SetOperand(node, i, Recoded(node.operand(i), std::nullopt));
    }
    if (is_hybrid) StoreWeights(node, WeightForm::kSymmetric, std::nullopt);
  }

  // Removes a quantize, dequantize or fake_quant that stands next to an integer kernel. An integer
  // input or output of the graph becomes a float one with a quantized type.
  void FoldBoundary(Node& node) {
    const Grid grid = analysis_.GridOf(node).value();
    Value x = node.operand(0);
    const bool is_input = x.DefinedBy(ops::kInput) && !x.type().is_quantized() && x.HasOneUse();
    const std::optional<DType> stored =
        node.Is(ops::kDequantize) ? x.dtype() : options_.ports.TypeOf(x.node());
    if (is_input && stored) {
      const Grid input = grid.In(*stored);
      // Only an unused input can change its type.
      graph_.SetOperand(node, 0, node.operand(1));
      graph_.Retype(x.node(), {DType::kF32, x.shape(), input.ToQuantization()});
    }
    const bool is_output = node.Is(ops::kQuantize);
    const Grid wanted = grid.In(is_output ? node.type().dtype : analysis_.byte_type());
    // A rounded weight stays a dequantize, so that each of its users can choose how to store it.
    x = IsWeight(x) && !is_output ? wanted.Round(AsPlainConstant(x)) : Recoded(x, wanted);
    for (const Use use : node.result().uses()) {
      if (is_output) integer_outputs_.insert(use.user);
    }
    graph_.ReplaceUses(node.result(), x);
  }

  void FoldOutput(Node& output) {
    const Value value = output.operand(0);
    if (integer_outputs_.contains(&output)) return;
    const std::optional<DType> dtype = options_.ports.TypeOf(output);
    std::optional<Grid> grid = dtype ? GridOf(value.type()) : std::nullopt;
    if (dtype && grid) grid = grid->In(*dtype);
    const Value recoded = Recoded(value, grid);
    graph_.SetOperand(output, 0, recoded);
  }

  Graph& graph_;
  const IntegerOptions& options_;
  IntegerAnalysis analysis_;
  absl::flat_hash_set<const Node*> integer_outputs_;
};

void RequireIntegerInterface(const Graph& graph, const IntegerPorts& ports) {
  for (const Node* node : graph.inputs() + graph.outputs()) {
    const std::optional<DType> wanted = ports.TypeOf(*node);
    if (!wanted) continue;
    const DType dtype = *wanted;
    const Value value = node->Is(ops::kInput) ? node->result() : node->operand(0);
    const std::optional<Grid> grid = GridOf(value.type());
    if (value.dtype() != DType::kF32 || (grid && ByteWidth(grid->dtype) == ByteWidth(dtype)))
      continue;
    const Option by_name = node->Is(ops::kInput) ? Option::kInputTypes : Option::kOutputTypes;
    Refuse(Code::kOptionMismatch, SourceNode{node->name()}, node->op().name, ' ',
           Quote(node->name()), " has no range in ", dtype, ", which ",
           ports.others ? Option::kIoType : by_name, " needs",
           Advice("put a fake quantization there, or use ", Option::kQuantize, " with ",
                  Option::kCalibration, ", or else leave it as it is with ",
                  Setting{by_name, node->name() + "=float32"}));
  }
}

}  // namespace

List<FloatOp> FoldQuantization(Graph& graph, const IntegerOptions& options,
                               const PassOptions& passes) {
  List<FloatOp> float_ops;
  if (graph.InOrder().Any([](const Node* node) { return IsQuantization(*node); })) {
    float_ops = EmulateUnusableQuantization(graph, options, passes);
    if (BoundFloatLogits(graph, options)) RunPasses(graph, {"legalize"}, passes);
    Folder(graph, options).Fold();
  }
  RequireIntegerInterface(graph, options.ports);
  return float_ops;
}

}  // namespace liteconv
