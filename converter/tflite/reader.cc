#include "converter/tflite/reader.h"

#include <algorithm>
#include <set>

#include "converter/source/format.h"
#include "converter/source/import_failures.h"
#include "converter/source/input_shapes.h"
#include "converter/source/mapped_file.h"
#include "converter/tflite/read_operation.h"
#include "ir/axes.h"

namespace liteconv::tflite {
namespace {

const RowsByName<OpRow>& Table() {
  static const RowsByName<OpRow> table(ArithmeticRows() + LayerRows() + MovementRows());
  return table;
}

std::string_view AdviceFor(Builtin code) {
  using enum fb::BuiltinOperator;
  if (code == CUSTOM) return "only its own kernel knows what a custom op computes";
  const bool is_control = List<Builtin>{IF, WHILE, CALL, CALL_ONCE}.Contains(code);
  return is_control ? "control flow is not supported" : "";
}

List<std::string> Names(const List<NamedTensor>& tensors) {
  return tensors.Map([](const NamedTensor& tensor) { return tensor.name; });
}

// By its name in the signature, or else by its own.
NamedTensor FindTensor(const EntryPoint& entry, const std::string& name) {
  List<NamedTensor> all = entry.inputs + entry.outputs;
  const List<const fb::Tensor*> tensors = Items(entry.subgraph->tensors());
  for (int64_t i = 0; i < tensors.size(); ++i) all.push_back({Text(tensors[i]->name()), i});
  const int64_t found = Names(all).IndexOf(name);
  if (found < 0) Refuse("there is no tensor ", Quote(name), Suggestion(name, Names(all)));
  return all[found];
}

List<EntryPoint> ChooseEntryPoints(const ModelFile& file, const ImportOptions& options) {
  List<EntryPoint> entries = file.EntryPoints();
  const List<std::string> keys = entries.Map([](const EntryPoint& entry) { return entry.key; });
  if (!options.signature.empty()) {
    Require(keys.Contains(options.signature), "there is no signature ", Quote(options.signature),
            "; there are ", Join(keys.Map(Quote), ", "));
    entries = entries.Pick({keys.IndexOf(options.signature)});
  }
  if (options.inputs.empty() && options.outputs.empty()) return entries;
  Require(entries.size() == 1, "--inputs and --outputs need --signature, with one of ",
          Join(keys.Map(Quote), ", "));
  const EntryPoint whole = entries[0];
  const auto find = [&](const std::string& name) { return FindTensor(whole, name); };
  if (!options.inputs.empty()) entries[0].inputs = options.inputs.Map(find);
  if (!options.outputs.empty()) entries[0].outputs = options.outputs.Map(find);
  return entries;
}

// The operators between the inputs and the outputs, in the order in which they run.
List<const fb::Operator*> NeededOperators(const EntryPoint& entry) {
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
    if (!Numbers(op->outputs()).Any(is_needed)) continue;
    for (const int64_t index : Items(op->inputs())) needed.insert(index);
    kept.push_back(op);
  }
  return {kept.rbegin(), kept.rend()};
}

class GraphReader {
 public:
  GraphReader(const ModelFile& file, const EntryPoint& entry, Graph& graph,
              ImportFailures& failures)
      : file_(file), entry_(entry), values_(file, *entry.subgraph, graph), failures_(failures) {}

  void Read(InputShapes shapes) {
    for (const NamedTensor& input : entry_.inputs) {
      given_.insert(input.index);
      Try({input.index}, "input " + Quote(input.name), [&] { AddInput(input, shapes); });
    }
    for (const fb::Operator* op : NeededOperators(entry_)) AddOperator(*op);
    std::set<std::string> names;
    for (const NamedTensor& output : entry_.outputs) {
      // A subgraph without a signature may list one tensor twice.
      std::string name = output.name;
      while (!names.insert(name).second) name += Cat('_', names.size());
      if (failed_.contains(output.index)) continue;
      Try({}, "output " + Quote(name),
          [&] { values_.graph().AddOutput(name, values_.Stored(output.index)); });
    }
  }

 private:
  // If `work` refuses, whatever depends on `results` is skipped.
  void Try(const Ints& results, const std::string& subject, const std::function<void()>& work) {
    try {
      work();
    } catch (const Refusal& refusal) {
      failures_.AddRefusal(Cat(subject, ": ", refusal.what()));
      failed_.insert(results.begin(), results.end());
    }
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
    const std::string kind = file_.NameOf(op);
    std::string name = Text(values_.tensor(outputs[0]).name());
    if (name.empty()) name = Cat("tensor_", outputs[0]);
    const OpRow* row = Table().Find(kind);
    if (row == nullptr) {
      const Builtin code = file_.CodeOf(op);
      failures_.AddUnsupported(code == Builtin::CUSTOM ? Quote(kind) : kind, name, AdviceFor(code));
    }
    if (row == nullptr ||
        Numbers(op.inputs()).Any([&](int64_t i) { return failed_.contains(i); })) {
      failed_.insert(outputs.begin(), outputs.end());
      return;
    }
    values_.graph().set_origin(name);
    Try(outputs, Cat("node ", Quote(name), " (", kind, ')'), [&] {
      RefuseOldHybrid(op);
      const Values results = row->translate(Operation(op, values_)).values;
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
    if (inputs.size() < 2 || inputs[1] == kNoTensor) return;
    const fb::Tensor& weights = values_.tensor(inputs[1]);
    Require(weights.type() != fb::TensorType::UINT8 || !IsQuantized(weights) ||
                values_.tensor(op.outputs()->Get(0)).type() != fb::TensorType::FLOAT32,
            "it is a float op with u8 weights, which is not supported; convert the source model");
  }

  const ModelFile& file_;
  const EntryPoint& entry_;
  TensorValues values_;
  ImportFailures& failures_;
  std::set<int64_t> given_, failed_;
};

}  // namespace

Module Import(const std::string& path, const ImportOptions& options) {
  const ModelFile file(MapFile(path));
  const List<EntryPoint> entries = ChooseEntryPoints(file, options);
  const InputShapes shapes(options.shapes);
  List<std::string> inputs;
  for (const EntryPoint& entry : entries) inputs = inputs + Names(entry.inputs);
  shapes.RequireOnly(inputs);
  Module module;
  ImportFailures failures;
  for (const EntryPoint& entry : entries) {
    Require(!entry.outputs.empty(), "the signature ", Quote(entry.key), " has no outputs");
    module.push_back(std::make_unique<Graph>(entry.key));
    GraphReader(file, entry, *module.back(), failures).Read(shapes);
  }
  failures.RefuseIfAny();
  return module;
}

Metadata LastingMetadata(const std::string& path) {
  if (DetectFormat(path) != Format::kTflite) return {};
  // The last two go by the indices of tensors and operators.
  const List<std::string_view> outdated = {kMinRuntimeVersion, "OfflineMemoryAllocation",
                                           "model_control_dependencies"};
  const Bytes content = MapFile(path);
  const auto lasts = [&](const MetadataEntry& entry) { return !outdated.Contains(entry.name); };
  return {ModelFile(content).MetadataEntries().Filter(lasts), FindArchive(content)};
}

List<SupportedOp> SupportedOps() { return Table().Supported(); }

}  // namespace liteconv::tflite
