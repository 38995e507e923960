#include "converter/onnx/import.h"

#include <set>

#include "converter/onnx/ops/op_table.h"
#include "converter/onnx/properties.h"
#include "converter/onnx/scope.h"
#include "converter/source/input_shapes.h"
#include "converter/source/shape_advice.h"
#include "ir/ops/leaves.h"
#include "ir/types/axes.h"

namespace liteconv::onnx {
namespace {

using Names = List<std::string>;

template <typename Message>
Names NamesOf(const Repeated<Message>& messages) {
  Names names;
  for (const Message& message : messages) names.push_back(message.name());
  return names;
}

// An input that has an initializer is a constant.
Names DeclaredInputs(const proto::GraphProto& graph) {
  const Names initializers = NamesOf(graph.initializer());
  const std::set<std::string> constants(initializers.begin(), initializers.end());
  return NamesOf(graph.input()).Filter([&](const std::string& name) {
    return !constants.contains(name);
  });
}

void RequireDistinct(const Names& names, std::string_view role) {
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    Require(seen.insert(name).second, Code::kOptionMismatch, "the ", role, ' ', Quote(name),
            " is named twice");
  }
}

void RequireTensors(const proto::GraphProto& graph, const Names& names) {
  if (names.empty()) return;
  Names known = NamesOf(graph.input()) + NamesOf(graph.initializer());
  for (const proto::NodeProto& node : graph.node()) {
    known.insert(known.end(), node.output().begin(), node.output().end());
  }
  for (const std::string& name : names) {
    if (known.Contains(name)) continue;
    for (const proto::NodeProto& node : graph.node()) {
      Require(node.name() != name, Code::kOptionMismatch, Quote(name),
              " is a node; name its output instead: ",
              Join(Names::From(node.output()).Map(Quote), " or "));
    }
    Refuse(Code::kOptionMismatch, "the model has no tensor ", Quote(name), Suggestion(name, known));
  }
}

using Declarations = std::map<std::string_view, const proto::TypeProto*>;

Declarations DeclarationsOf(const proto::GraphProto& graph) {
  Declarations types;
  for (const auto* infos : {&graph.input(), &graph.value_info(), &graph.output()}) {
    for (const proto::ValueInfoProto& info : *infos) {
      if (info.has_type()) types.emplace(info.name(), &info.type());
    }
  }
  return types;
}

// Whether a dynamic size has a name of its own. Some exporters give all such sizes one placeholder,
// which does not mean that they are equal.
bool IsNamed(const proto::TensorShapeProto::Dimension& dim) {
  return !List<std::string_view>{"", "?", "None", "-1"}.Contains(dim.dim_param());
}

// The types of the tensors that become inputs.
class InputTypes {
 public:
  InputTypes(ModelFile& model, const ImportOptions& options)
      : model_(model), shapes_(options.shapes, options.allow_empty) {
    for (const InputShape& shape : options.shapes) FixNamedSizes(shape);
  }

  const InputShapes& shapes() const { return shapes_; }

  Type Of(const std::string& name) {
    const proto::TypeProto* declared = DeclaredType(name);
    if (!input_names_.contains(name)) {
      if (const std::optional<Type> type = Infer(name)) {
        return {type->dtype, shapes_.Resolve(name, type->shape)};
      }
    }
    if (declared != nullptr) return FromDeclaration(name, *declared);
    return {DType::kF32, shapes_.Resolve(name, std::nullopt)};
  }

 private:
  // Null if the model declares none.
  const proto::TypeProto* DeclaredType(const std::string& name) const {
    const auto found = declarations_.find(name);
    return found == declarations_.end() ? nullptr : found->second;
  }

  // If a given shape fixes a named size of one input, it holds for every input with that named
  // size.
  void FixNamedSizes(const InputShape& given) {
    const proto::TypeProto* declared = DeclaredType(given.name);
    if (declared == nullptr) return;
    const auto& dims = declared->tensor_type().shape().dim();
    for (int axis = 0; axis < dims.size() && axis < given.sizes.size(); ++axis) {
      if (!IsNamed(dims[axis]) || given.sizes[axis] == kDynamicSize) continue;
      named_sizes_.emplace(dims[axis].dim_param(), given.sizes[axis]);
    }
  }

  Type FromDeclaration(const std::string& name, const proto::TypeProto& declared) {
    const DType dtype =
        InContext([&] { return Cat("the input ", Quote(name)); },
                  [&] {
                    Require(declared.has_tensor_type(),
                            "it is no tensor, but a sequence, a map or an optional");
                    return ToDType(declared.tensor_type().elem_type());
                  });
    if (!declared.tensor_type().has_shape()) return {dtype, shapes_.Resolve(name, std::nullopt)};
    Dims shape;
    for (const auto& dim : declared.tensor_type().shape().dim()) {
      if (dim.has_dim_value() && dim.dim_value() >= 0) {
        shape.push_back(dim.dim_value());
      } else if (!IsNamed(dim)) {
        shape.push_back(shapes_.Unknown(name, shape.size()));
      } else if (named_sizes_.contains(dim.dim_param()) && !shapes_.IsGiven(name)) {
        shape.push_back(named_sizes_[dim.dim_param()]);
      } else {
        shape.push_back(shapes_.Named(dim.dim_param()));
      }
    }
    return {dtype, shapes_.Resolve(name, shape)};
  }

  // The type of an inner tensor, if what comes before it can be imported.
  std::optional<Type> Infer(const std::string& name) {
    Graph scratch("");
    ImportState state{model_};
    Scope scope(state, scratch);
    for (const std::string& input : declared_inputs_) {
      try {
        const proto::TypeProto* declared = DeclaredType(input);
        if (declared == nullptr) continue;
        scope.Feed(input, scratch.AddInput(input, FromDeclaration(input, *declared)));
      } catch (const Refusal&) {
        scope.Feed(input, {});
      }
    }
    const Datum datum = scope.Import(name);
    if (Is<Failed>(datum)) return std::nullopt;
    const Value value = AsTensor(datum, Cat("the input ", Quote(name)));
    // A size that was computed from those of other tensors is now free.
    return Type{value.dtype(), Range(value.rank()).Map([&](int64_t axis) {
                  const Dim dim = value.dim(axis);
                  const bool is_plain =
                      dim.is_static() || dim.operation().kind == Dim::Kind::kSymbol;
                  return is_plain ? dim : shapes_.Unknown(name, axis);
                })};
  }

  ModelFile& model_;
  Names declared_inputs_ = DeclaredInputs(model_.graph());
  std::set<std::string_view> input_names_{declared_inputs_.begin(), declared_inputs_.end()};
  Declarations declarations_ = DeclarationsOf(model_.graph());
  InputShapes shapes_;
  std::map<std::string, int64_t> named_sizes_;
};

// Drops the inputs that the chosen outputs do not depend on.
Names NeededInputs(const proto::GraphProto& graph, Names wanted) {
  std::map<std::string_view, const proto::NodeProto*> producers;
  for (const proto::NodeProto& node : graph.node()) {
    for (const std::string& output : node.output()) producers[output] = &node;
  }
  Captures captures;
  std::set<std::string> needed;
  while (!wanted.empty()) {
    const std::string name = wanted.back();
    wanted.pop_back();
    if (name.empty() || !needed.insert(name).second || !producers.contains(name)) continue;
    wanted.insert(wanted.end(), producers[name]->input().begin(), producers[name]->input().end());
    for (const std::string_view each : captures.Of(*producers[name])) wanted.emplace_back(each);
  }
  return DeclaredInputs(graph).Filter(
      [&](const std::string& name) { return needed.contains(name); });
}

// An input without elements is known without running the model.
Value AddInput(Graph& graph, const std::string& name, const Type& type) {
  const Value input = graph.AddInput(name, type);
  if (!IsStatic(type.shape) || !type.shape.Contains(0)) return input;
  return Constant(graph, Tensor(type.dtype, Sizes(type.shape), {}));
}

}  // namespace

Model Import(const Source& file, const ImportOptions& options) {
  ModelFile model(file);
  const proto::GraphProto& source = model.graph();
  RequireTensors(source, options.inputs + options.outputs);
  const Names outputs = options.outputs.empty() ? NamesOf(source.output()) : options.outputs;
  const Names inputs = !options.inputs.empty()   ? options.inputs
                       : options.outputs.empty() ? DeclaredInputs(source)
                                                 : NeededInputs(source, outputs);
  Require(!outputs.empty(), Code::kOptionMismatch, "the model has no outputs",
          Advice("name some with ", Option::kOutputs));
  RequireDistinct(inputs, "input");
  RequireDistinct(outputs, "output");
  InputTypes types(model, options);
  types.shapes().RequireOnly(inputs);

  Model graphs;
  Graph& graph = graphs.AddSignature(std::make_unique<Graph>("serving_default"));
  ImportState state{model};
  Scope scope(state, graph);
  for (const std::string& name : inputs) {
    Datum input = Failed();
    state.failures.Attempt([&] { return Subject{name}; },
                           [&] { input = AddInput(graph, name, types.Of(name)); });
    scope.Feed(name, std::move(input));
  }
  for (const std::string& name : outputs) {
    const Datum datum = scope.Import(name);
    if (!Is<Failed>(datum)) graph.AddOutput(name, AsTensor(datum, Cat("the output ", Quote(name))));
  }
  AdvisingShapes(graphs, [&] { state.failures.RefuseIfAny(); });
  graph.EraseUnused();
  // A part of the graph may have other classes, and take other values.
  if (options.inputs.empty() && options.outputs.empty()) graphs.metadata = MetadataOf(model);
  return graphs;
}

ModelOutline Outline(const Source& file) {
  const ModelFile model(file);
  ModelOutline outline{DeclaredInputs(model.graph()), NamesOf(model.graph().output())};
  for (List<const proto::GraphProto*> pending = {&model.graph()}; !pending.empty();) {
    const proto::GraphProto& graph = *pending.back();
    pending.pop_back();
    for (const proto::NodeProto& node : graph.node()) {
      ++outline.ops[node.op_type()];
      for (const proto::AttributeProto& attribute : node.attribute()) {
        if (attribute.has_g()) pending.push_back(&attribute.g());
      }
    }
  }
  for (const proto::NodeProto& node : model.graph().node()) {
    if (node.op_type() == "Constant") continue;
    for (const std::string& name : node.output()) outline.tensors.push_back({name, node.op_type()});
  }
  return outline;
}

List<SupportedOp> SupportedOps() { return OpTable().Supported(); }

}  // namespace liteconv::onnx
