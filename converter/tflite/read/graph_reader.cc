#include "converter/tflite/read/graph_reader.h"

#include <algorithm>
#include <set>

#include "absl/functional/function_ref.h"
#include "converter/tflite/read/operation.h"
#include "ir/base/limits.h"
#include "ir/types/axes.h"

namespace liteconv::tflite {
namespace {

std::string_view AdviceFor(Builtin code) {
  return code == Builtin::CUSTOM ? "only its own kernel knows what a custom op computes" : "";
}

// Whether the operator changes a resource, or runs a subgraph that may.
bool MayHaveEffect(const ModelFile& file, const fb::Operator& op) {
  if (IsEffect(file.CodeOf(op))) return true;
  const auto* branch = op.builtin_options_as_IfOptions();
  const auto* loop = op.builtin_options_as_WhileOptions();
  const Ints callees =
      branch != nullptr ? Ints{branch->then_subgraph_index(), branch->else_subgraph_index()}
      : loop != nullptr ? Ints{loop->cond_subgraph_index(), loop->body_subgraph_index()}
                        : Ints();
  return callees.Any([&](int64_t index) {
    return Items(file.SubgraphAt(index).operators()).Any([&](const fb::Operator* inner) {
      return IsEffect(file.CodeOf(*inner));
    });
  });
}

// The operators between the inputs and the outputs, in the order in which they run.
List<const fb::Operator*> NeededOperators(const ModelFile& file, const EntryPoint& entry) {
  std::set<int64_t> given;
  std::set<int64_t> needed;
  for (const NamedTensor& input : entry.inputs) given.insert(input.index);
  for (const NamedTensor& output : entry.outputs) needed.insert(output.index);
  const auto is_needed = [&](int64_t index) {
    return needed.contains(index) && !given.contains(index);
  };
  List<const fb::Operator*> backwards = Items(entry.subgraph->operators());
  std::reverse(backwards.begin(), backwards.end());
  List<const fb::Operator*> kept;
  for (const fb::Operator* op : backwards) {
    if (IsHandle(file.CodeOf(*op))) continue;
    if (!Numbers(op->outputs()).Any(is_needed) && !MayHaveEffect(file, *op)) continue;
    for (const int64_t index : Items(op->inputs())) needed.insert(index);
    kept.push_back(op);
  }
  return {kept.rbegin(), kept.rend()};
}

// A kernel may overwrite a variable tensor that it reads. The IR cannot express that, so a second
// use of the tensor would see the wrong value.
void RefuseSharedVariables(const EntryPoint& entry) {
  Ints mentions =
      (entry.inputs + entry.outputs).Map([](const NamedTensor& end) { return end.index; });
  for (const fb::Operator* op : Items(entry.subgraph->operators()))
    mentions = std::move(mentions) + Numbers(op->inputs());
  std::set<int64_t> seen;
  for (const int64_t index : mentions) {
    if (index == kNoTensor) continue;
    const fb::Tensor& tensor = *entry.subgraph->tensors()->Get(index);
    if (tensor.is_variable() && !seen.insert(index).second) {
      Refuse(Code::kUnsupportedNode, SourceNode{Text(tensor.name())}, "tensor ",
             Quote(Text(tensor.name())),
             " is a variable that is used more than once, which is not supported");
    }
  }
}

// What the readers of a signature and of its subgraphs share.
struct Reading {
  const ModelFile& file;
  Resources& resources;
  ImportFailures& failures;
  // A few subgraphs that each call the next twice can unfold into any number of operators.
  int64_t work = 0;
};

// NOLINTBEGIN(misc-no-recursion): as deep as subgraphs nest, which is limited.
class GraphReader {
 public:
  GraphReader(Reading& reading, const EntryPoint& entry, Graph& graph,
              const List<const fb::SubGraph*>& callers)
      : reading_(reading),
        entry_(entry),
        values_(reading.file, *entry.subgraph, graph),
        calls_(callers + List<const fb::SubGraph*>{entry.subgraph}) {
    RefuseSharedVariables(entry);
  }

  void Read(InputShapes shapes) {
    for (const NamedTensor& input : entry_.inputs) {
      given_.insert(input.index);
      Try({input.index}, {input.name, "input " + Quote(input.name)},
          [&] { AddInput(input, shapes); });
    }
    for (const fb::Operator* op : NeededOperators(reading_.file, entry_)) AddOperator(*op);
    std::set<std::string> names;
    for (const NamedTensor& output : entry_.outputs) {
      // A subgraph without a signature may list one tensor twice.
      std::string name = output.name;
      while (!names.insert(name).second) name += Cat('_', names.size());
      if (failed_.contains(output.index)) continue;
      Try({}, {name, "output " + Quote(name)},
          [&] { values_.graph().AddOutput(name, values_.Stored(output.index)); });
    }
  }

 private:
  Values Call(Graph& graph, int64_t index, const Values& arguments) {
    const EntryPoint callee = reading_.file.Callee(index);
    Require(!calls_.Contains(callee.subgraph), Code::kDamagedFile, "subgraph ", index,
            " calls itself");
    Require(calls_.size() < limits::kNesting, Code::kOverLimit,
            "subgraphs nest deeper than the limit of ", limits::kNesting);
    reading_.work += 1 + Items(callee.subgraph->tensors()).size() + callee.outputs.size();
    for (const fb::Operator* op : Items(callee.subgraph->operators())) {
      reading_.work += 1 + Items(op->inputs()).size() + Items(op->outputs()).size();
    }
    Require(reading_.work <= limits::kNodes, Code::kOverLimit,
            "with a copy of a subgraph for each call, the model is larger than the limit of ",
            limits::kNodes, " operators and operands");
    Require(arguments.size() == callee.inputs.size(), Code::kDamagedFile, "subgraph ", index,
            " takes ", callee.inputs.size(), " inputs, not ", arguments.size());
    return GraphReader(reading_, callee, graph, calls_).Apply(arguments);
  }

  Values Apply(const Values& arguments) {
    for (int64_t i = 0; i < arguments.size(); ++i) {
      given_.insert(entry_.inputs[i].index);
      values_.Define(entry_.inputs[i].index, values_.graph().Capture(arguments[i]));
    }
    for (const fb::Operator* op : NeededOperators(reading_.file, entry_)) AddOperator(*op);
    if (!failed_.empty()) throw AlreadyRecorded();
    return entry_.outputs.Map(
        [&](const NamedTensor& output) { return values_.Stored(output.index); });
  }

  // If `work` fails, whatever depends on the tensors `results` is skipped.
  void Try(const Ints& results, const Subject& subject, absl::FunctionRef<void()> work) {
    if (reading_.failures.Attempt([&] { return subject; }, work)) return;
    failed_.insert(results.begin(), results.end());
  }

  void AddInput(const NamedTensor& input, InputShapes& shapes) {
    Graph& graph = values_.graph();
    Require(graph.inputs().All([&](const Node* other) { return other->name() != input.name; }),
            "two inputs have this name");
    const fb::Tensor& tensor = values_.tensor(input.index);
    const Ints sizes = DeclaredShape(tensor);
    const Dims declared = Range(sizes.size()).Map([&](int64_t axis) -> Dim {
      return sizes[axis] < 0 ? shapes.Unknown(input.name, axis) : sizes[axis];
    });
    const Type type = {ElementType(tensor), shapes.Resolve(input.name, declared)};
    graph.set_origin(input.name);
    values_.Define(input.index, graph.AddInput(input.name, type));
  }

  void AddOperator(const fb::Operator& op) {
    const Ints outputs = Numbers(op.outputs());
    const std::string kind = reading_.file.NameOf(op);
    const int64_t named = (outputs + Numbers(op.inputs()))[0];
    std::string name = Text(values_.tensor(named).name());
    if (name.empty()) name = Cat("tensor_", named);
    const OpRow* row = OpTable().Find(kind);
    if (row == nullptr) {
      const Builtin code = reading_.file.CodeOf(op);
      reading_.failures.AddUnsupported(code == Builtin::CUSTOM ? Quote(kind) : kind, name,
                                       AdviceFor(code));
    }
    if (row == nullptr ||
        Numbers(op.inputs()).Any([&](int64_t i) { return failed_.contains(i); })) {
      failed_.insert(outputs.begin(), outputs.end());
      return;
    }
    values_.graph().set_origin(name);
    Try(outputs, {name, Cat("node ", Quote(name), " (", kind, ')')}, [&] {
      RefuseOldHybrid(op);
      const Operation operation(reading_.file, *entry_.subgraph, op, values_, reading_.resources,
                                std::bind_front(&GraphReader::Call, this));
      const Values results = row->translate(operation).values;
      Require(results.size() == outputs.size(), "it has ", outputs.size(), " results, and not ",
              results.size());
      for (int64_t i = 0; i < outputs.size(); ++i) {
        if (!given_.contains(outputs[i])) values_.Define(outputs[i], results[i]);
      }
    });
  }

  // Early converters declared such weights as u8, though the kernels read them as i8.
  void RefuseOldHybrid(const fb::Operator& op) const {
    const Ints inputs = Numbers(op.inputs());
    if (inputs.size() < 2 || inputs[1] == kNoTensor || Count(op.outputs()) == 0) return;
    const fb::Tensor& weights = values_.tensor(inputs[1]);
    Require(weights.type() != fb::TensorType::UINT8 || !IsQuantized(weights) ||
                values_.tensor(op.outputs()->Get(0)).type() != fb::TensorType::FLOAT32,
            "it is a float op with u8 weights, which is not supported; convert the source model");
  }

  Reading& reading_;
  const EntryPoint& entry_;
  TensorValues values_;
  // The subgraphs that are being read, this one last.
  List<const fb::SubGraph*> calls_;
  std::set<int64_t> given_, failed_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

void ReadGraph(const ModelFile& file, const EntryPoint& entry, const InputShapes& shapes,
               Graph& graph, Resources& resources, ImportFailures& failures) {
  Reading reading{file, resources, failures};
  GraphReader(reading, entry, graph, {}).Read(shapes);
}

}  // namespace liteconv::tflite
