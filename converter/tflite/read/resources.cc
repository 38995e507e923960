#include "converter/tflite/read/resources.h"

#include "converter/tflite/fields.h"
#include "converter/tflite/metadata_names.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/types/axes.h"

namespace liteconv::tflite {
namespace {

// Empty unless the operator is a handle's.
std::string ResourceOf(const fb::Operator& op) {
  if (const auto* table = op.builtin_options_as_HashtableOptions()) return Cat(table->table_id());
  const auto* variable = op.builtin_options_as_VarHandleOptions();
  if (variable == nullptr) return "";
  const std::string container = Text(variable->container());
  return Cat(container, container.empty() ? "" : "/", Text(variable->shared_name()));
}

}  // namespace

bool IsHandle(Builtin code) { return code == Builtin::VAR_HANDLE || code == Builtin::HASHTABLE; }

bool IsEffect(Builtin code) {
  return code == Builtin::ASSIGN_VARIABLE || code == Builtin::HASHTABLE_IMPORT;
}

std::string ResourceAt(const ModelFile& file, const fb::SubGraph& subgraph, int64_t tensor) {
  for (const fb::Operator* op : Items(subgraph.operators())) {
    if (IsHandle(file.CodeOf(*op)) && Numbers(op->outputs()) == Ints{tensor})
      return ResourceOf(*op);
  }
  Refuse(Code::kUnsupportedNode,
         "a variable or a table that is handed to a branch or a loop is not supported",
         Advice("convert the source model"));
}

Resources::Resources(const ModelFile& file) {
  const List<const fb::SubGraph*> subgraphs = Items(file.model().subgraphs());
  for (const fb::SubGraph* subgraph : subgraphs) {
    for (const fb::Operator* op : Items(subgraph->operators())) {
      const auto* options = op->builtin_options_as_CallOnceOptions();
      if (options != nullptr) set_ups_.insert(options->init_subgraph_index());
    }
  }
  for (int64_t i = 0; i < subgraphs.size(); ++i) {
    for (const fb::Operator* op : Items(subgraphs[i]->operators())) {
      if (set_ups_.contains(i) || file.CodeOf(*op) != Builtin::ASSIGN_VARIABLE) continue;
      changing_.insert(ResourceAt(file, *subgraphs[i], Numbers(op->inputs())[0]));
    }
  }
  for (const EntryPoint& entry : file.EntryPoints()) {
    for (const NamedTensor& port : entry.inputs + entry.outputs) port_names_.insert(port.name);
  }
}

void Resources::Start(Graph& graph, bool sets_up) {
  graph_ = &graph;
  sets_up_ = sets_up;
  read_.clear();
  assigned_.clear();
}

void Resources::Finish() {
  for (const auto& [variable, value] : assigned_) {
    const std::string name = AddVariable(variable);
    const Type first = initial_.at(variable).type();
    const bool fits = AreCompatible(value.type(), first);
    graph_->AddOutput(name, fits ? Reshape(value, first.shape) : value);
  }
}

// Returns the name of its input and output.
std::string Resources::AddVariable(const std::string& variable) {
  Require(initial_.contains(variable), Code::kUnsupportedNode, "the variable ", Quote(variable),
          " has no initial value");
  std::string name = variable;
  while (name.empty() || port_names_.contains(name) ||
         (name != variable && initial_.contains(name)))
    name += "_state";
  graph_->SetVariable({name, initial_.at(variable)});
  return name;
}

Value Resources::Read(Graph& graph, const std::string& variable) {
  if (initial_.contains(variable) && (sets_up_ || !changing_.contains(variable))) {
    return Constant(graph, initial_.at(variable));
  }
  if (assigned_.contains(variable)) return graph.Capture(assigned_.at(variable));
  if (!read_.contains(variable)) {
    const std::string name = AddVariable(variable);
    read_[variable] = graph_->AddInput(name, initial_.at(variable).type());
  }
  return graph.Capture(read_.at(variable));
}

void Resources::Assign(const std::string& variable, Value value) {
  Require(&value.graph() == graph_, "an assignment in a branch or a loop is not supported",
          Advice("convert the source model"));
  if (sets_up_) {
    initial_.insert_or_assign(variable, RequireConstant(value, "initial value"));
  } else {
    assigned_[variable] = value;
  }
}

void Resources::Fill(const std::string& table, Value keys, Value values) {
  tables_.emplace(table,
                  List<Tensor>{RequireConstant(keys, "keys"), RequireConstant(values, "values")});
}

const List<Tensor>& Resources::Table(const std::string& table) const {
  Require(tables_.contains(table), "nothing fills its table");
  return tables_.at(table);
}

void RestoreExplicitState(Model& model) {
  const auto is_state = [](const MetadataEntry& entry) {
    return entry.name.starts_with(kInitialStatePrefix);
  };
  for (const MetadataEntry& entry : model.metadata.entries.Filter(is_state)) {
    const std::string name = entry.name.substr(kInitialStatePrefix.size());
    for (const auto& graph : model.graphs) {
      for (const Node* port : graph->inputs() + graph->outputs()) {
        if (port->name() != name) continue;
        const Type& type = port->Is(ops::kInput) ? port->type() : port->operand(0).type();
        const Ints sizes = Sizes(type.shape);
        const bool repeats = entry.bytes.size() == ByteWidth(type.dtype);
        Require(type.dtype != DType::kString, Code::kDamagedFile, "a variable holds strings");
        const Tensor stored(type.dtype, repeats ? Ints(sizes.size(), 1) : sizes, entry.bytes);
        graph->SetVariable({name, stored.Broadcast(sizes)});
        model.has_explicit_state = true;
      }
    }
  }
  model.metadata.entries = model.metadata.entries.Filter(std::not_fn(is_state));
}

}  // namespace liteconv::tflite
