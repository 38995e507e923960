#include "converter/camera/tasks.h"

#include "converter/camera/camera.h"
#include "converter/camera/detectors.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "ir/ops/reduction.h"
#include "ir/ops/resize.h"

namespace liteconv {
namespace {

// Whether the model ends in a softmax or a sigmoid, which may be spelt out as a quotient.
bool AreProbabilities(Value scores) {
  const auto keeps_range = [](const Node& node) {
    return node.op().Has(kMovesData) || IsQuantization(node) || node.Is(ops::kCast) ||
           node.Is(ops::kMean) || node.Is(ops::kResizeLinear) || node.Is(ops::kResizeNearest);
  };
  while (keeps_range(scores.node())) scores = scores.node().operand(0);
  const Node& last = scores.node();
  if (last.Is(ops::kDiv)) {
    return last.operand(0).DefinedBy(ops::kExp) != nullptr || SplatOf(last.operand(0)) == 1;
  }
  return last.Is(ops::kSoftmax) || last.Is(ops::kLogistic) || last.Is(ops::kExp);
}

bool IsOneRowOfScores(const Dims& shape) {
  return (shape.size() == 2 || shape.size() == 4) &&
         shape.Sub(1).Filter([](Dim size) { return size != 1; }).size() <= 1;
}

TaskOutputs AdaptScores(Graph& graph, Task task, bool was_channels_first, int64_t labels) {
  const bool has_masks = task == Task::kSegmentation;
  Node& output = *graph.outputs()[0];
  Require(graph.outputs().size() == 1, Code::kOptionMismatch,
          "MediaPipe reads one output for this task, and the model has ", graph.outputs().size(),
          Advice("choose one, as in ", Setting{Option::kOutputs, output.name()}));
  Value scores = output.operand(0);
  const bool is_quantized = scores.DefinedBy(ops::kQuantize) != nullptr;
  Require((has_masks ? scores.rank() == 4 : IsOneRowOfScores(scores.shape())) &&
              (scores.dtype() == DType::kF32 ||
               (is_quantized && !has_masks && scores.dtype() == DType::kU8)),
          Code::kOptionMismatch, "output ", Quote(output.name()), " is ", scores.type(),
          ", and no float score for each class", has_masks ? " at each pixel" : "");
  graph.set_origin(output.name());
  if (!has_masks) scores = Reshape(scores, {scores.dim(0), Product(scores.shape().Sub(1))});
  // The labels tell, if the model has turned its masks itself.
  if (has_masks && was_channels_first && (scores.dim(1) == labels || scores.dim(3) != labels)) {
    scores = ChannelsLast(scores);
  }
  RequireLabelsFor(scores.dim(-1), labels);
  TaskOutputs outputs{{has_masks ? description::Role::kMasks : description::Role::kProbabilities}};
  if (!is_quantized && !AreProbabilities(scores)) {
    const bool is_binary = scores.dim(-1) == 1;
    graph.set_origin(kAddedActivation);
    scores = is_binary ? Logistic(scores) : Softmax(scores, scores.rank() - 1);
    outputs.notes.push_back(Diagnostic::Of({Code::kCamera, "output ", Quote(output.name()),
                                            " now ends in a ", is_binary ? "sigmoid" : "softmax",
                                            ", since apps take its scores for probabilities"}));
  }
  graph.SetOperand(output, 0, scores);
  return outputs;
}

}  // namespace

void RequireLabelsFor(Dim classes, int64_t labels) {
  Require(labels == 0 || classes == labels, Code::kOptionMismatch, "there are ", labels,
          " labels, but the model has ", classes, " classes",
          Advice(classes == labels + 1   ? "its first may be the background, which needs a line too"
                 : classes == labels - 1 ? "the first line may be a heading or the background"
                                         : "write one label on each line"));
}

Task LikelyTask(const Graph& graph) {
  const Dims& shape = graph.outputs()[0]->operand(0).shape();
  if (graph.outputs().size() == 4 || shape.size() == 3) return Task::kDetection;
  return shape.size() == 4 && !IsOneRowOfScores(shape) ? Task::kSegmentation
                                                       : Task::kClassification;
}

TaskOutputs AdaptOutputs(Graph& graph, Task task, const ConvertOptions& options,
                         bool was_channels_first, int64_t labels) {
  std::optional<DType> wanted = options.quantize.io_type;
  for (const InterfaceType& each : options.output_types) wanted = each.dtype;
  Require(wanted.value_or(DType::kF32) == DType::kF32 ||
              (task == Task::kClassification && wanted == DType::kU8),
          Code::kOptionMismatch, "MediaPipe reads no such outputs of ",
          wanted.value_or(DType::kF32), Advice("use ", Setting{Option::kOutputTypes, "float32"}));
  return task == Task::kDetection ? AdaptDetector(graph, labels)
                                  : AdaptScores(graph, task, was_channels_first, labels);
}

}  // namespace liteconv
