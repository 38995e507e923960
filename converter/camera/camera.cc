#include "converter/camera/camera.h"

#include <algorithm>

#include "converter/camera/pixels.h"
#include "converter/camera/tasks.h"
#include "converter/description/description.h"
#include "converter/images/image_shape.h"
#include "converter/source/format.h"
#include "converter/support/printable.h"
#include "ir/state.h"

namespace liteconv {
namespace {

using description::Port;
using description::Role;

List<std::string> ReadLabels(const std::string& path, Files& files) {
  const auto read = [&] {
    const Bytes file = files.Read(path);
    RequireNoUtf16(file.text());
    List<std::string> labels = description::LabelsIn(AsPlainText(file.text()));
    Require(!labels.empty(), Code::kDamagedFile, "the file has no labels");
    Require(!labels[0].starts_with('{') && labels[0] != "[" && !labels[0].starts_with("[\""),
            Code::kDamagedFile, "this is JSON", Advice("write one label on each line"));
    for (int64_t i = 0; i < labels.size(); ++i) {
      std::string untabbed = labels[i];
      std::ranges::replace(untabbed, '\t', ' ');
      Require(Printable(untabbed) == untabbed, Code::kDamagedFile, "line ", i + 1,
              " is no text in UTF-8", Advice("save the file in that encoding"));
    }
    return labels;
  };
  return InContext([&] { return Message(Setting{Option::kLabels, path}); }, read);
}

bool TakesOneImage(const Model& model) {
  const List<Node*> inputs = DataPorts(model.graphs[0]->inputs());
  if (inputs.size() != 1 || inputs[0]->type().rank() != 4) return false;
  const std::optional<int64_t> axis = ColourAxisOf(inputs[0]->shape());
  return axis && inputs[0]->shape()[*axis] == 3;
}

// Those that the file's first graph has.
List<Port> PortsOf(const Model& model, const List<Node*>& ports) {
  return (model.has_explicit_state ? ports : DataPorts(ports)).Map([](const Node* port) {
    return Port{port->name()};
  });
}

void DescribeTask(Model& model, Task task, const ConvertOptions& options, bool was_channels_first,
                  const List<std::string>& labels, List<Diagnostic>& notes) {
  Graph& graph = *model.graphs[0];
  const TaskOutputs outputs = AdaptOutputs(graph, task, options, was_channels_first, labels.size());
  notes += outputs.notes;
  const List<std::string> names = {"ImageClassifier", "ObjectDetector", "ImageSegmenter"};
  const std::string& name = names[static_cast<int>(task)];
  description::Describe(model.metadata, name, {{"", Role::kPixels}},
                        outputs.roles.Map([](Role role) {
                          return Port{"", role};
                        }),
                        labels);
  notes.push_back(Diagnostic::Of(
      {Code::kCamera, "the file describes itself as MediaPipe's ", name,
       labels.empty() ? ", without labels" : Cat(", with ", labels.size(), " labels")}));
}

void AttachLabels(Model& model, const List<std::string>& labels, bool have_to_fit) {
  const Graph& graph = *model.graphs[0];
  List<Port> outputs = PortsOf(model, graph.outputs());
  const List<Node*> fitting = DataPorts(graph.outputs()).Filter([&](const Node* output) {
    return output->operand(0).rank() > 0 && output->operand(0).dim(-1) == labels.size();
  });
  Require(!have_to_fit || !fitting.empty(), Code::kOptionMismatch, Option::kLabels, " has ",
          labels.size(), " lines, but no output has so many classes in its last axis");
  for (Port& port : outputs) {
    if (!fitting.empty() && port.name == fitting[0]->name()) port.role = Role::kClassAxis;
  }
  description::Describe(model.metadata, graph.name(), PortsOf(model, graph.inputs()), outputs,
                        labels);
}

}  // namespace

List<Diagnostic> PrepareForCamera(Model& model, const ConvertOptions& options, Files& files) {
  const CameraOptions& camera = options.camera;
  const bool describes = camera.task || !camera.labels.empty();
  if (describes) model.MergeEqualGraphs();
  const bool has_task = camera.task || (describes && TakesOneImage(model));
  if (has_task) {
    Require(model.graphs.size() == 1, Code::kOptionMismatch, "MediaPipe runs one signature",
            Advice("choose it with ", Option::kSignature));
    Require(TakesOneImage(model) && model.variables().empty(), Code::kOptionMismatch, Option::kTask,
            " needs a model without state whose only input is a batch of colour images");
  }
  List<Diagnostic> notes;
  // A description goes by position, so it says nothing true of a part of its graph.
  if ((!options.import.inputs.empty() || !options.import.outputs.empty()) &&
      description::Summarize(model.metadata)) {
    description::DropDescription(model.metadata);
    notes.push_back(Diagnostic::Of(
        {Code::kCamera, "the description for apps is left out, since the graph is cut"}));
  }
  const Pixels pixels = TakePixels(model, options, files, has_task);
  notes += pixels.notes;

  List<std::string> labels =
      camera.labels.empty() ? model.metadata.labels : ReadLabels(camera.labels, files);
  if (has_task) {
    const auto known = labels.empty() ? description::Summarize(model.metadata) : std::nullopt;
    if (known) labels = known->labels;
    const Task task = camera.task ? *camera.task : LikelyTask(*model.graphs[0]);
    DescribeTask(model, task, options, pixels.was_channels_first, labels, notes);
  } else if (!labels.empty()) {
    AttachLabels(model, labels, describes);
  }
  return notes;
}

}  // namespace liteconv
