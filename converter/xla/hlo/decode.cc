#include "converter/xla/hlo/decode.h"

#include "absl/container/flat_hash_map.h"
#include "converter/source/format.h"
#include "converter/source/proto_file.h"
#include "schema/hlo.pb.h"

namespace liteconv::xla {
namespace {

namespace proto = schema::hlo;

// Literals are read on demand, so each of them keeps the parsed file alive.
using SharedFile = std::shared_ptr<const ProtoFile>;

// For a complex type, the type of its parts.
std::optional<DType> FindDType(proto::PrimitiveType type) {
  using enum DType;
  static const List<std::pair<proto::PrimitiveType, DType>> table = {
      {proto::PRED, kBool}, {proto::S8, kI8},     {proto::U8, kU8},   {proto::S16, kI16},
      {proto::U16, kU16},   {proto::S32, kI32},   {proto::U32, kU32}, {proto::S64, kI64},
      {proto::F16, kF16},   {proto::BF16, kBF16}, {proto::F32, kF32}, {proto::F64, kF64},
      {proto::C64, kF32},   {proto::C128, kF64},
  };
  for (const auto& [theirs, ours] : table) {
    if (theirs == type) return ours;
  }
  return std::nullopt;
}

ArrayType DecodeArrayType(const proto::ShapeProto& shape) {
  const proto::PrimitiveType element = shape.element_type();
  ArrayType array = {
      .dtype = FindDType(element),
      .is_complex = element == proto::C64 || element == proto::C128,
      .sizes = Ints::From(shape.dimensions()),
      .is_dynamic = !Ints::From(shape.is_dynamic_dimension()).AllAre(0) ||
                    Ints::From(shape.dimensions()).Contains(kFreeSize),
      .minor_to_major = Ints::From(shape.layout().minor_to_major()),
  };
  if (!array.dtype) {
    const std::string& name = proto::PrimitiveType_Name(element);
    array.unsupported_dtype = name.empty() ? Cat(int{element}) : name;
  }
  return array;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as messages nest, which is limited.
Shape DecodeShape(const proto::ShapeProto& source) {
  Shape shape = {.is_tuple = source.element_type() == proto::TUPLE};
  if (!shape.is_tuple) {
    shape.leaves.push_back(DecodeArrayType(source));
    return shape;
  }
  for (const proto::ShapeProto& element : source.tuple_shapes()) {
    const List<ArrayType> leaves = DecodeShape(element).leaves;
    shape.leaves_per_element.push_back(leaves.size());
    shape.leaves = std::move(shape.leaves) + leaves;
  }
  return shape;
}

// For the fields that the parser decodes, and that so cannot be views of the file.
template <typename Element>
Bytes Copied(const google::protobuf::RepeatedField<Element>& field) {
  using Stored = std::conditional_t<std::same_as<Element, bool>, uint8_t, Element>;
  return Bytes::Own(std::vector<Stored>(field.begin(), field.end()));
}

// The fields that ElementsOf() locates in the file.
List<std::string> MappedFields() {
  return {"s8s", "u8s", "s16s", "u16s", "f16s", "bf16s", "f32s", "f64s"};
}

Bytes ElementsOf(const proto::LiteralProto& literal, const ProtoFile& file) {
  switch (literal.shape().element_type()) {
    case proto::PRED:
      return Copied(literal.preds());
    case proto::S8:
      return file.Locate(literal.s8s());
    case proto::U8:
      return file.Locate(literal.u8s());
    case proto::S16:
      return file.Locate(literal.s16s());
    case proto::U16:
      return file.Locate(literal.u16s());
    case proto::S32:
      return Copied(literal.s32s());
    case proto::U32:
      return Copied(literal.u32s());
    case proto::S64:
      return Copied(literal.s64s());
    case proto::F16:
      return file.Locate(literal.f16s());
    case proto::BF16:
      return file.Locate(literal.bf16s());
    case proto::F32:
      return file.Locate(literal.f32s());
    case proto::F64:
      return file.Locate(literal.f64s());
    case proto::C64:
      return Copied(literal.c64s());
    case proto::C128:
      return Copied(literal.c128s());
    default:
      return {};
  }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as messages nest, which is limited.
List<Literal> DecodeLiterals(const proto::LiteralProto& literal, const SharedFile& file) {
  if (literal.shape().element_type() != proto::TUPLE) {
    const auto read = [&literal, file] { return ElementsOf(literal, *file); };
    return {{DecodeArrayType(literal.shape()), read}};
  }
  List<Literal> leaves;
  for (const proto::LiteralProto& element : literal.tuple_literals()) {
    leaves = std::move(leaves) + DecodeLiterals(element, file);
  }
  return leaves;
}

// One field of each message in a list.
template <typename Message, typename Field>
Ints Column(const google::protobuf::RepeatedPtrField<Message>& rows,
            Field (Message::*field)() const) {
  Ints column;
  for (const Message& row : rows) column.push_back((row.*field)());
  return column;
}

List<Attribute> WindowAttributes(const proto::Window& window) {
  using Axis = proto::WindowDimension;
  const auto& axes = window.dimensions();
  Ints padding;
  for (const Axis& axis : axes) padding += {axis.padding_low(), axis.padding_high()};
  return {{"window_dimensions", Column(axes, &Axis::size)},
          {"window_strides", Column(axes, &Axis::stride)},
          {"window_dilations", Column(axes, &Axis::window_dilation)},
          {"window_reversal", Column(axes, &Axis::window_reversal)},
          {"base_dilations", Column(axes, &Axis::base_dilation)},
          {"padding", padding}};
}

List<Attribute> ConvolutionAttributes(const proto::HloInstructionProto& source) {
  const proto::ConvolutionDimensionNumbers& axes = source.convolution_dimension_numbers();
  const List<Attribute> attributes = {
      {"input_batch_dimension", axes.input_batch_dimension()},
      {"input_spatial_dimensions", Ints::From(axes.input_spatial_dimensions())},
      {"input_feature_dimension", axes.input_feature_dimension()},
      {"kernel_output_feature_dimension", axes.kernel_output_feature_dimension()},
      {"kernel_spatial_dimensions", Ints::From(axes.kernel_spatial_dimensions())},
      {"kernel_input_feature_dimension", axes.kernel_input_feature_dimension()},
      {"output_batch_dimension", axes.output_batch_dimension()},
      {"output_spatial_dimensions", Ints::From(axes.output_spatial_dimensions())},
      {"output_feature_dimension", axes.output_feature_dimension()},
      // Old modules leave both counts at zero.
      {"batch_group_count", std::max<int64_t>(source.batch_group_count(), 1)},
      {"feature_group_count", std::max<int64_t>(source.feature_group_count(), 1)},
  };
  if (source.conv_kind() == proto::CONVOLUTION_KIND_UNSET) {
    return attributes + WindowAttributes(source.window());
  }
  return attributes + WindowAttributes(source.window()) +
         List<Attribute>{{"conv_kind", int64_t{source.conv_kind()}}};
}

List<Attribute> DotAttributes(const proto::DotDimensionNumbers& axes) {
  return {{"lhs_batch_dimensions", Ints::From(axes.lhs_batch_dimensions())},
          {"lhs_contracting_dimensions", Ints::From(axes.lhs_contracting_dimensions())},
          {"rhs_batch_dimensions", Ints::From(axes.rhs_batch_dimensions())},
          {"rhs_contracting_dimensions", Ints::From(axes.rhs_contracting_dimensions())}};
}

List<Attribute> GatherAttributes(const proto::HloInstructionProto& source) {
  const proto::GatherDimensionNumbers& axes = source.gather_dimension_numbers();
  return {{"offset_dims", Ints::From(axes.offset_dims())},
          {"collapsed_slice_dims", Ints::From(axes.collapsed_slice_dims())},
          {"start_index_map", Ints::From(axes.start_index_map())},
          {"index_vector_dim", axes.index_vector_dim()},
          {"operand_batching_dims", Ints::From(axes.operand_batching_dims())},
          {"start_indices_batching_dims", Ints::From(axes.start_indices_batching_dims())},
          {"slice_sizes", Ints::From(source.gather_slice_sizes())}};
}

List<Attribute> ScatterAttributes(const proto::ScatterDimensionNumbers& axes) {
  return {{"update_window_dims", Ints::From(axes.update_window_dims())},
          {"inserted_window_dims", Ints::From(axes.inserted_window_dims())},
          {"scatter_dims_to_operand_dims", Ints::From(axes.scatter_dims_to_operand_dims())},
          {"index_vector_dim", axes.index_vector_dim()},
          {"input_batching_dims", Ints::From(axes.input_batching_dims())},
          {"scatter_indices_batching_dims", Ints::From(axes.scatter_indices_batching_dims())}};
}

List<Attribute> SliceAttributes(const proto::HloInstructionProto& source) {
  using Axis = proto::HloInstructionProto::SliceDimensions;
  return {{"start_indices", Column(source.slice_dimensions(), &Axis::start)},
          {"limit_indices", Column(source.slice_dimensions(), &Axis::limit)},
          {"strides", Column(source.slice_dimensions(), &Axis::stride)}};
}

List<Attribute> PadAttributes(const proto::PaddingConfig& padding) {
  using Axis = proto::PaddingConfig::PaddingConfigDimension;
  return {{"edge_padding_low", Column(padding.dimensions(), &Axis::edge_padding_low)},
          {"edge_padding_high", Column(padding.dimensions(), &Axis::edge_padding_high)},
          {"interior_padding", Column(padding.dimensions(), &Axis::interior_padding)}};
}

// One message has the fields of all opcodes, and XLA only reads those that belong to the opcode.
List<Attribute> DecodeAttributes(const proto::HloInstructionProto& source, const SharedFile& file) {
  static const List<std::string_view> with_dimensions = {
      "broadcast", "concatenate", "iota", "reduce", "reverse", "sort", "transpose"};
  const std::string_view opcode = source.opcode();
  if (with_dimensions.Contains(opcode)) return {{"dimensions", Ints::From(source.dimensions())}};
  if (opcode == "constant") return {{"value", DecodeLiterals(source.literal(), file)}};
  if (opcode == "get-tuple-element") return {{"index", source.tuple_index()}};
  if (opcode == "convolution") return ConvolutionAttributes(source);
  if (opcode == "dot") return DotAttributes(source.dot_dimension_numbers());
  if (opcode == "reduce-window" || opcode == "select-and-scatter")
    return WindowAttributes(source.window());
  if (opcode == "gather") return GatherAttributes(source);
  if (opcode == "scatter") return ScatterAttributes(source.scatter_dimension_numbers());
  if (opcode == "slice") return SliceAttributes(source);
  if (opcode == "dynamic-slice") return {{"slice_sizes", Ints::From(source.dynamic_slice_sizes())}};
  if (opcode == "pad") return PadAttributes(source.padding_config());
  if (opcode == "topk") return {{"k", source.k()}, {"largest", int64_t{source.largest()}}};
  if (opcode == "compare") {
    return {{"comparison_direction", source.comparison_direction()},
            {"comparison_type", source.comparison_type()}};
  }
  if (opcode == "fft") {
    return {{"fft_type", int64_t{source.fft_type()}},
            {"fft_length", Ints::From(source.fft_length())}};
  }
  if (opcode == "reduce-precision") {
    return {{"exponent_bits", int64_t{source.exponent_bits()}},
            {"mantissa_bits", int64_t{source.mantissa_bits()}}};
  }
  if (opcode == "batch-norm-inference") {
    return {{"epsilon", double{source.epsilon()}}, {"feature_index", source.feature_index()}};
  }
  return {};
}

// Newer modules put the computation's id into the upper half of an instruction's id, but a
// reference to the instruction may leave that half out.
uint32_t LocalId(int64_t id) { return static_cast<uint32_t>(id); }

// JAX records an argument's name as an op name without an op type.
std::string ArgumentName(const proto::OpMetadata& metadata) {
  return metadata.op_type().empty() ? metadata.op_name() : "";
}

Computation DecodeComputation(const proto::HloComputationProto& body, const SharedFile& file) {
  absl::flat_hash_map<uint32_t, int64_t> positions;
  const auto position_of = [&](int64_t id) {
    const auto found = positions.find(LocalId(id));
    Require(found != positions.end(), "the id ", id, " is used before it is defined");
    return found->second;
  };
  Computation computation;
  computation.instructions.reserve(body.instructions_size());
  std::map<int64_t, Parameter> parameters;
  for (const proto::HloInstructionProto& source : body.instructions()) {
    const int64_t position = computation.instructions.size();
    computation.instructions.push_back({
        .name = source.name(),
        .opcode = source.opcode(),
        .call_target = source.custom_call_target(),
        .source_name = source.metadata().op_name(),
        .shape = DecodeShape(source.shape()),
        .operands = Ints::From(source.operand_ids()).Map(position_of),
        .attributes = DecodeAttributes(source, file),
        .callees = Ints::From(source.called_computation_ids()),
    });
    Require(positions.emplace(LocalId(source.id()), position).second, "the id ", source.id(),
            " repeats");
    if (source.opcode() != "parameter") continue;
    const Parameter parameter = {position, ArgumentName(source.metadata())};
    Require(parameters.emplace(source.parameter_number(), parameter).second, "a parameter repeats");
  }
  for (const auto& [number, parameter] : parameters) {
    Require(number == computation.parameters.size(), "a parameter is missing");
    computation.parameters.push_back(parameter);
  }
  computation.root = position_of(body.root_id());
  return computation;
}

}  // namespace

Program DecodeHlo(const Bytes& file) {
  const std::string_view bare = UnwrapHlo(file.text());
  const auto parsed = std::make_shared<ProtoFile>(
      file.Sub(bare.data() - file.text().data(), std::ssize(bare)), MappedFields());
  const auto& module = parsed->Parse<proto::HloModuleProto>();
  Program program = {.entry_id = module.entry_computation_id()};
  for (const proto::HloComputationProto& body : module.computations()) {
    InContext(
        [&] {
          return Diagnostic::Of(
              {Code::kDamagedFile, "the computation ", Quote(body.name()), " is damaged"});
        },
        [&] {
          Require(program.computations.emplace(body.id(), DecodeComputation(body, parsed)).second,
                  "another has the same id");
        });
  }
  CountInInt64(program);
  return program;
}

}  // namespace liteconv::xla
