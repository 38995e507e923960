#include "converter/tensorflow/signatures.h"

#include "absl/strings/ascii.h"
#include "converter/source/input_shapes.h"
#include "converter/source/shape_advice.h"
#include "converter/tensorflow/cut_advice.h"
#include "converter/tensorflow/effects.h"
#include "converter/tensorflow/input_type.h"
#include "converter/tensorflow/main_op.h"
#include "converter/tensorflow/walk/walker.h"

namespace liteconv::tensorflow {
namespace {

// A given shape may name its input with or without ":0".
InputShapes GivenShapes(const List<Interface>& interfaces, const ImportOptions& options) {
  List<InputShape> given = options.shapes;
  List<std::string> names;
  for (const Interface& interface : interfaces) {
    for (const Port& input : interface.inputs) {
      if (!names.Contains(input.name)) names.push_back(input.name);
    }
  }
  for (InputShape& shape : given) {
    for (const std::string& name : names) {
      if (name == shape.name + ":0" || name + ":0" == shape.name) shape.name = name;
    }
  }
  InputShapes shapes(std::move(given), options.allow_empty);
  shapes.RequireOnly(names);
  return shapes;
}

class SignatureImporter {
 public:
  SignatureImporter(SourceModel& source, const List<Interface>& interfaces,
                    const ImportOptions& options)
      : source_(source), shapes_(GivenShapes(interfaces, options)) {
    for (const Interface& interface : interfaces) Open(interface);
  }

  Model Run() && {
    while (FindMoreVariables()) {
    }
    source_.tree.Rewire({});
    if (source_.folder.empty()) {
      for (const Site variable : variables_)
        RunInitializer(source_, variable, pending_[0].call.executed);
    }
    List<std::string> failed;
    for (Pending& each : pending_) {
      if (!Import(each)) failed.push_back(Quote(each.interface->name));
    }
    const auto refuse_if_any = [&] { AdvisingShapes(model_, [&] { failures_.RefuseIfAny(); }); };
    if (!failed.empty() && failed.size() < pending_.size()) {
      InContext(
          [&] {
            return Message("in the signature ", Join(failed, " and "), " (choose another with ",
                           Option::kSignature, ')');
          },
          refuse_if_any);
    }
    refuse_if_any();
    return std::move(model_);
  }

 private:
  struct Pending {
    const Interface* interface;
    Graph* graph;
    // No value for one that could not be imported.
    Values inputs;
    Call call;
    Rewiring rewiring;
    List<Assignment> assignments;
  };

  void Open(const Interface& interface) {
    Graph& graph = model_.AddSignature(std::make_unique<Graph>(interface.name));
    Pending& added = pending_.emplace_back(Pending{&interface, &graph});
    for (const Port& input : interface.inputs) {
      Value& value = added.inputs.emplace_back();
      failures_.Attempt(
          [&] { return Subject{input.name}; },
          [&] { value = graph.AddInput(input.name, InputType(source_, input, shapes_)); });
      added.call.inputs.emplace_back(input.tensor,
                                     value ? std::optional(value.type()) : std::nullopt);
    }
    for (const Port& port : interface.inputs + interface.outputs) taken_names_.insert(port.name);
    added.call.outputs = TensorsOf(interface.outputs);
    added.call.executed = source_.tree.Executed(added.call.outputs, added.call.cuts());
    added.rewiring = RewireTablesAndSeeds(source_.tree, added.call.executed);
  }

  // A variable that turns out to change may bring a branch to life that assigns another.
  bool FindMoreVariables() {
    const int64_t known = variables_.size();
    for (Pending& each : pending_) {
      source_.tree.Rewire(each.rewiring);
      each.assignments = EffectiveAssignments(source_, each.call, variables_);
      for (const Assignment& assignment : each.assignments) {
        for (const Site variable : VariablesAssignedBy(source_.tree, assignment.site)) {
          if (!IsVariable(variable.op()) || names_.contains(variable.id())) continue;
          variables_.push_back(variable);
          names_[variable.id()] = NewName(variable);
        }
      }
    }
    return variables_.size() > known;
  }

  // An app may pass it as a keyword.
  std::string NewName(Site variable) {
    std::string stem = AttrOf(variable.def(), "shared_name").s();
    if (stem.empty()) stem = variable.def().name();
    std::ranges::replace_if(
        stem, [](char c) { return !absl::ascii_isalnum(c); }, '_');
    std::string name = stem;
    for (int64_t i = 1; !taken_names_.insert(name).second; ++i) name = Cat(stem, '_', i);
    return name;
  }

  // Returns whether the graph has all its inputs and outputs.
  bool Import(Pending& pending) {
    const Interface& interface = *pending.interface;
    Graph& graph = *pending.graph;
    source_.tree.Rewire({});
    const List<Endpoint> last = RewireVariables(source_.tree, pending.call, pending.assignments,
                                                variables_, pending.rewiring, failures_);
    source_.tree.Rewire(std::move(pending.rewiring));
    List<Port> outputs = interface.outputs;
    for (int64_t i = 0; i < last.size(); ++i) {
      if (last[i] != Endpoint{variables_[i]})
        outputs.push_back({names_[variables_[i].id()], last[i]});
    }
    const Cuts cuts = pending.call.cuts();
    Regions regions(source_, TensorsOf(outputs), cuts);
    Walker walker(source_, regions, graph, failures_);
    for (int64_t i = 0; i < pending.inputs.size(); ++i) {
      walker.Feed(interface.inputs[i].tensor, pending.inputs[i]);
    }
    for (const Site variable : variables_) {
      if (regions.IsNeeded({variable})) walker.Feed({variable}, AddVariable(graph, variable));
    }
    for (const Port& output : outputs) {
      if (const Value value = walker.Import(output.tensor)) graph.AddOutput(output.name, value);
    }
    graph.EraseUnused();
    if (!pending.inputs.Contains(Value()) && graph.outputs().size() == outputs.size()) return true;
    source_.tree.Rewire({});
    failures_.SetCutAdvice(AdviceOnStringOps(source_.tree, interface));
    return false;
  }

  // Returns the input that stands for it, or no value after a failure.
  Value AddVariable(Graph& graph, Site variable) {
    const std::string& name = names_[variable.id()];
    Value input;
    failures_.Attempt(
        [&] {
          return Subject{variable.name(), Cat("variable ", Quote(variable.name()))};
        },
        [&] {
          const Tensor initial = source_.variables.Read(variable.def());
          const std::optional<Ints> declared = ToSizes(AttrOf(variable.def(), "shape").shape());
          Require(variable.op() != "VarHandleOp" || declared == initial.sizes(),
                  "the model assigns to it, and so it needs a fixed shape",
                  Advice("give a cache its full size from the start, and update slices of it"));
          graph.SetVariable({name, initial});
          input = graph.AddInput(name, initial.type());
        });
    return input;
  }

  SourceModel& source_;
  InputShapes shapes_;
  ImportFailures failures_;
  Model model_;
  List<Pending> pending_;
  // Those that some signature changes, and by their ids their names.
  List<Site> variables_;
  std::map<int64_t, std::string> names_;
  std::set<std::string> taken_names_;
};

}  // namespace

Model ImportSignatures(SourceModel& model, const List<Interface>& interfaces,
                       const ImportOptions& options) {
  return SignatureImporter(model, interfaces, options).Run();
}

}  // namespace liteconv::tensorflow
