#include "converter/camera/detectors.h"

#include <cmath>
#include <map>

#include "ir/builders/detection.h"
#include "ir/execute/executor.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"

namespace liteconv {
namespace {

using description::Role;

[[noreturn]] void RefuseDetector(const Graph& graph) {
  const auto type_of = [](const Node* output) { return output->operand(0).type(); };
  Refuse(Code::kOptionMismatch, "the outputs ", Join(graph.outputs().Map(type_of), ", "),
         " are of no detector that liteconv knows",
         Advice("it takes boxes [1,n,4], classes [1,n], scores [1,n] and their number, or a YOLO's "
                "[1,4+classes,n] or [1,n,6]"));
}

// Whether a value is made of integers, as classes are and scores are not.
bool IsWhole(Value x, int depth = 0) {
  constexpr int kDeepest = 12;
  if (!IsFloat(x.dtype()) || x.constant() != nullptr) return true;
  const Node& node = x.node();
  const bool passes_on = node.op().Has(kMovesData) || node.Is(ops::kCast) ||
                         node.Is(ops::kSelect) || node.Is(ops::kAdd) || node.Is(ops::kMul);
  return passes_on && depth < kDeepest && node.operands().size() <= 3 &&
         node.operands().All([&](Value operand) { return IsWhole(operand, depth + 1); });
}

TaskOutputs FindFourOutputs(Graph& graph) {
  TaskOutputs found;
  for (Node* output : graph.outputs()) {
    const Value x = output->operand(0);
    const bool is_class = IsWhole(x) || output->name().find("class") != std::string::npos;
    found.roles.push_back(x.rank() == 3 && x.dim(2) == 4 ? Role::kBoxes
                          : x.rank() == 2 ? (is_class ? Role::kClasses : Role::kScores)
                          : x.rank() == 1 ? Role::kCount
                                          : Role::kOther);
  }
  for (const Role role : {Role::kBoxes, Role::kClasses, Role::kScores, Role::kCount}) {
    if (!found.roles.Contains(role)) RefuseDetector(graph);
  }
  for (Node* output : graph.outputs()) {
    graph.set_origin(output->name());
    graph.SetOperand(*output, 0, Cast(output->operand(0), DType::kF32));
  }
  found.notes.push_back(Diagnostic::Of(
      {Code::kCamera, "output ", Quote(graph.outputs()[found.roles.IndexOf(Role::kBoxes)]->name()),
       " is taken for top, left, bottom and right edges from 0 to 1, as TensorFlow's detectors "
       "have them"}));
  return found;
}

// A YOLO's one output, with a row for each box. Its values for a grey picture tell what they are.
class YoloOutput {
 public:
  explicit YoloOutput(Graph& graph) : graph_(graph), rows_(graph.outputs()[0]->operand(0)) {
    if (rows_.rank() != 3 || rows_.dtype() != DType::kF32 || !IsStatic(rows_.shape().Sub(1)))
      RefuseDetector(graph);
    const Type& input = graph.inputs()[0]->type();
    sides_ = {input.shape[1].size(), input.shape[2].size()};
    grey_ =
        Executor().Run(graph, {Tensor::Filled(input.dtype, Ints{1} + sides_ + Ints{3}, 114)})[0];
    graph.set_origin(graph.outputs()[0]->name());
    rows_ = Reshape(rows_, rows_.shape().Sub(1));
    is_final_ = rows_.dim(1) == 6;
    if (!is_final_) {
      rows_ = Transpose(rows_, {1, 0});
      grey_ = grey_.Transposed({0, 2, 1});
    }
    const auto is_score = [](double x) { return x >= 0 && x <= 1; };
    const auto is_class = [](double x) { return x >= 0 && x == std::floor(x); };
    const int64_t columns = rows_.dim(1).size();
    const bool fits = is_final_ ? Columns(4, 1).All(is_score) && Columns(5, 1).All(is_class)
                                : columns > 4 && columns < rows_.dim(0).size() &&
                                      Columns(4, columns - 4).All(is_score);
    if (!fits) RefuseDetector(graph);
  }

  // Whether the model has chosen its boxes itself.
  bool is_final() const { return is_final_; }
  Dim classes() const { return rows_.dim(1) - 4; }

  // From left, top, right, bottom, score and class.
  Values Final() const {
    const auto column = [&](int64_t index) {
      return Reshape(SliceAxis(rows_, 1, index, 1), {1, rows_.dim(0)});
    };
    return {Unsqueeze(Concat({Point(0), Point(2)}, 1), {0}), column(5), column(4),
            Filled(graph_, {DType::kF32, {1}}, static_cast<double>(rows_.dim(0).size()))};
  }

  // From a centre, a size and a score for each class.
  Values Suppressed() const {
    const std::map<std::string, double> settings = {{"max_detections", 100},
                                                    {"max_classes_per_detection", 1},
                                                    {"nms_score_threshold", 0.1},
                                                    {"nms_iou_threshold", 0.7}};
    const Value centres = Point(0);
    const Value halves = Point(2) * 0.5;
    return DetectionsAmong(Concat({centres - halves, centres + halves}, 1),
                           SliceAxis(rows_, 1, 4, classes()), [&](const char* name) {
                             return settings.contains(name) ? std::optional(settings.at(name))
                                                            : std::nullopt;
                           });
  }

 private:
  List<double> Columns(int64_t first, int64_t count) const {
    return grey_.Sliced({0, 0, first}, grey_.sizes().With(2, count), {1, 1, 1}).values<double>();
  }

  // Two columns of x and y, as y and x from 0 to 1. Some exports count in pixels, and some do not.
  Value Point(int64_t first) const {
    const Value point =
        Concat({SliceAxis(rows_, 1, first + 1, 1), SliceAxis(rows_, 1, first, 1)}, 1);
    if (Columns(0, 4).All([](double x) { return x < 4; })) return point;
    return point / Constant(graph_, Tensor::Vector(DType::kF32, sides_));
  }

  Graph& graph_;
  Value rows_;
  // The input's height and width.
  Ints sides_;
  Tensor grey_ = Tensor::Filled(DType::kF32, {}, 0);
  bool is_final_ = false;
};

}  // namespace

TaskOutputs AdaptDetector(Graph& graph, int64_t labels) {
  if (graph.outputs().size() == 4) return FindFourOutputs(graph);
  if (graph.outputs().size() != 1) RefuseDetector(graph);
  const YoloOutput yolo(graph);
  if (!yolo.is_final()) RequireLabelsFor(yolo.classes(), labels);
  const Values four = yolo.is_final() ? yolo.Final() : yolo.Suppressed();
  Node& old = *graph.outputs()[0];
  const Diagnostic note = Diagnostic::Of(
      {Code::kCamera, "output ", Quote(old.name()),
       " now holds boxes, and is followed by their classes, scores and count",
       yolo.is_final()
           ? ""
           : ", of the best 100 boxes that score 0.1 or more and overlap by at most 0.7"});
  graph.SetOperand(old, 0, four[0]);
  const List<const char*> others = {"_classes", "_scores", "_count"};
  for (int64_t i = 0; i < others.size(); ++i) graph.AddOutput(old.name() + others[i], four[i + 1]);
  return {{Role::kBoxes, Role::kClasses, Role::kScores, Role::kCount}, {note}};
}

}  // namespace liteconv
