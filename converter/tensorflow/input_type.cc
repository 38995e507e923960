#include "converter/tensorflow/input_type.h"

#include "converter/tensorflow/cut_advice.h"
#include "converter/tensorflow/walk/walker.h"
#include "ir/types/axes.h"

namespace liteconv::tensorflow {
namespace {

// A type as far as it is known: sizes may be negative, or missing altogether.
struct PartialType {
  DType dtype;
  std::optional<Ints> sizes;
};

bool IsPlaceholder(const std::string& op) {
  return op == "Placeholder" || op == "PlaceholderWithDefault";
}

// Early versions of TensorFlow wrote a placeholder's unknown shape as that of a scalar.
bool WritesUnknownAsScalar(const SourceModel& model) {
  constexpr int kFirstWithUnknownRank = 22;
  const int producer = model.graph.versions().producer();
  return producer > 0 && producer < kFirstWithUnknownRank;
}

std::optional<Ints> AnnotatedSizes(const SourceModel& model, Endpoint tensor) {
  const proto::AttrValue& shape = AttrOf(tensor.site.def(), "shape");
  const bool is_unknown = shape.shape().unknown_rank() ||
                          (shape.shape().dim().empty() && tensor.site.op() == "Placeholder" &&
                           WritesUnknownAsScalar(model));
  if (IsPlaceholder(tensor.site.op()) && shape.has_shape() && !is_unknown) {
    return ToSizes(shape.shape());
  }
  const auto& shapes = AttrOf(tensor.site.def(), "_output_shapes").list().shape();
  if (tensor.output >= shapes.size()) return std::nullopt;
  return ToSizes(shapes[static_cast<int>(tensor.output)]);
}

// Without TensorFlow's op definitions, this goes by the conventions for naming type attributes.
// If they mislead, the ops that use the input refuse it.
DType AnnotatedDType(Endpoint tensor) {
  const List<std::string_view> predicates = {
      "All",   "Any",  "Equal",     "Greater",    "GreaterEqual", "IsFinite",  "IsInf",
      "IsNan", "Less", "LessEqual", "LogicalAnd", "LogicalNot",   "LogicalOr", "NotEqual"};
  const std::string& op = tensor.site.op();
  if (predicates.Contains(op)) return DType::kBool;
  if (op == "DecodeJpeg" || op == "DecodePng") return DType::kU8;
  if (op.starts_with("Resize") && op != "ResizeNearestNeighbor") return DType::kF32;
  if (op.starts_with("StringToHash")) return DType::kI64;
  if (op == "StringLength") return DType::kI32;
  if (op.ends_with("RegexFullMatch")) return DType::kBool;
  if (op == "UnicodeScript") return DType::kI32;
  if (IsStringOp(op) && op != "StringToNumber") return DType::kString;
  for (const char* name : {"dtype", "DstT", "out_type", "output_type", "Tout", "component_types",
                           "output_types", "Tparams", "T"}) {
    const proto::AttrValue& value = AttrOf(tensor.site.def(), name);
    if (value.has_type()) return ToDType(value.type());
    if (tensor.output < value.list().type_size()) {
      return ToDType(value.list().type(static_cast<int>(tensor.output)));
    }
  }
  return DType::kF32;
}

Dims WithSymbols(const Ints& sizes, const std::string& name, InputShapes& shapes) {
  return Range(sizes.size()).Map([&](int64_t axis) -> Dim {
    return sizes[axis] < 0 ? shapes.Unknown(name, axis) : sizes[axis];
  });
}

// Imports what the tensor is computed from into a graph of its own.
std::optional<PartialType> Inferred(SourceModel& model, Endpoint tensor) {
  Graph scratch("");
  ImportFailures ignored;
  InputShapes symbols({});
  const Cuts none;
  Regions regions(model, {tensor}, none);
  Walker walker(model, regions, scratch, ignored);
  for (const Site site : model.tree.Needed({tensor}, {})) {
    if (site.op() != "Placeholder") continue;
    const std::optional<DType> dtype = FindDType(AttrOf(site.def(), "dtype").type());
    const std::optional<Ints> sizes = AnnotatedSizes(model, {site});
    if (!dtype || !sizes) return std::nullopt;
    walker.Feed({site},
                scratch.AddInput(site.name(), {*dtype, WithSymbols(*sizes, site.name(), symbols)}));
  }
  const Value value = walker.Import(tensor);
  if (!value) return std::nullopt;
  return PartialType{value.dtype(), value.shape().Map([](Dim dim) {
                       return dim.is_static() ? dim.size() : kDynamicSize;
                     })};
}

PartialType Declared(SourceModel& model, const Port& input) {
  if (input.info != nullptr && input.info->has_tensor_shape() &&
      !input.info->tensor_shape().unknown_rank()) {
    return {ToDType(input.info->dtype()), ToSizes(input.info->tensor_shape())};
  }
  if (IsPlaceholder(input.tensor.site.op())) {
    Require(input.tensor.output == 0, Code::kOptionMismatch, "a placeholder has only one output");
  } else if (std::optional<PartialType> inferred = Inferred(model, input.tensor)) {
    return *inferred;
  }
  return {AnnotatedDType(input.tensor), AnnotatedSizes(model, input.tensor)};
}

}  // namespace

Type InputType(SourceModel& model, const Port& input, InputShapes& shapes) {
  const PartialType declared = InContext([&] { return Cat("input ", Quote(input.name)); },
                                         [&] { return Declared(model, input); });
  std::optional<Dims> shape;
  // Freezing drops a graph's version, so a graph without one may be early too.
  const bool may_be_unknown = declared.sizes == Ints() && model.graph.versions().producer() == 0;
  if (declared.sizes && !(may_be_unknown && shapes.IsGiven(input.name))) {
    shape = WithSymbols(*declared.sizes, input.name, shapes);
  }
  return {declared.dtype, shapes.Resolve(input.name, shape)};
}

}  // namespace liteconv::tensorflow
