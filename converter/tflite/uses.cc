#include "converter/tflite/uses.h"

#include <algorithm>

#include "converter/tflite/fields.h"
#include "ir/types/axes.h"
#include "passes/kernels/runtimes.h"

namespace liteconv::tflite {
namespace {

template <typename Options>
bool Fuses(const Options* options) {
  return options != nullptr &&
         options->fused_activation_function != fb::ActivationFunctionType::NONE;
}

template <typename Options>
bool Dilates(const Options* options) {
  return options != nullptr && (options->dilation_h_factor != 1 || options->dilation_w_factor != 1);
}

bool HasFusedActivation(const fb::BuiltinOptionsUnion& all) {
  return Fuses(all.AsAddOptions()) || Fuses(all.AsSubOptions()) || Fuses(all.AsMulOptions()) ||
         Fuses(all.AsDivOptions()) || Fuses(all.AsConcatenationOptions()) ||
         Fuses(all.AsConv2DOptions()) || Fuses(all.AsConv3DOptions()) ||
         Fuses(all.AsDepthwiseConv2DOptions()) || Fuses(all.AsTransposeConvOptions()) ||
         Fuses(all.AsFullyConnectedOptions()) || Fuses(all.AsPool2DOptions());
}

KernelOptions OptionsOf(const fb::BuiltinOptionsUnion& all) {
  KernelOptions options{
      .dilation = Dilates(all.AsConv2DOptions()) || Dilates(all.AsDepthwiseConv2DOptions()),
      .fused_activation = HasFusedActivation(all),
  };
  const auto read_resize = [&](const auto* resize) {
    if (resize == nullptr) return;
    options.align_corners = resize->align_corners;
    options.half_pixel_centers = resize->half_pixel_centers;
  };
  read_resize(all.AsResizeBilinearOptions());
  read_resize(all.AsResizeNearestNeighborOptions());
  if (const auto* product = all.AsBatchMatMulOptions()) {
    options.adjoint = product->adj_x || product->adj_y;
  } else if (const auto* dense = all.AsFullyConnectedOptions()) {
    options.keep_num_dims = dense->keep_num_dims;
  } else if (const auto* gather = all.AsGatherOptions()) {
    options.batch_dims = gather->batch_dims != 0;
  } else if (const auto* slice = all.AsStridedSliceOptions()) {
    options.shrink_axis_mask = slice->shrink_axis_mask != 0;
  } else if (const auto* cumsum = all.AsCumsumOptions()) {
    options.exclusive_or_reverse = cumsum->exclusive || cumsum->reverse;
  } else if (const auto* mirror = all.AsMirrorPadOptions()) {
    options.symmetric = mirror->mode == fb::MirrorPadMode::SYMMETRIC;
  } else if (const auto* leaky = all.AsLeakyReluOptions()) {
    options.alpha = leaky->alpha;
  } else if (const auto* pool = all.AsPool2DOptions()) {
    options.taps = int64_t{pool->filter_height} * pool->filter_width;
  } else if (const auto* transposed = all.AsTransposeConvOptions()) {
    options.same_padding = transposed->padding == fb::Padding::SAME;
    options.strides = {transposed->stride_h, transposed->stride_w};
  }
  return options;
}

KernelOptions OptionsOf(const fb::Operator& op) {
  fb::OperatorT unpacked;
  op.UnPackTo(&unpacked);
  return OptionsOf(unpacked.builtin_options);
}

std::optional<double> NumberIn(const std::string& bytes, std::optional<DType> dtype) {
  if (!dtype || dtype == DType::kString || std::ssize(bytes) < ByteWidth(*dtype))
    return std::nullopt;
  return Tensor(*dtype, {}, Bytes::Own(bytes.substr(0, ByteWidth(*dtype)))).Splat();
}

}  // namespace

KernelUse UseOf(const Kernel& kernel) {
  KernelUse use = liteconv::UseOf(kernel.inputs, kernel.outputs);
  use.options = OptionsOf(kernel.options);
  return use;
}

OperatorUses::OperatorUses(const fb::Model& model, const fb::SubGraph& subgraph, BufferReader read)
    : model_(model),
      subgraph_(subgraph),
      read_(std::move(read)),
      links_(Count(subgraph.tensors())) {
  const auto each = [&](const flatbuffers::Vector<int32_t>* indices, const auto& link) {
    for (int64_t i = 0; i < Count(indices); ++i) {
      if (TensorAt(indices->Get(i)) != nullptr) link(links_[indices->Get(i)]);
    }
  };
  each(subgraph.inputs(), [](Links& links) { links.is_input = true; });
  each(subgraph.outputs(), [](Links& links) { links.is_output = true; });
  for (const fb::Operator* op : Items(subgraph.operators())) {
    each(op->outputs(), [&](Links& links) { links.writer = op; });
    each(op->inputs(), [&](Links& links) {
      links.last_reader = op;
      ++links.reads;
    });
  }
}

KernelUse OperatorUses::Of(const fb::Operator& op) const {
  const Ints inputs = Numbers(op.inputs());
  const Ints outputs = Numbers(op.outputs());
  int64_t dynamic_sizes = 0;
  const auto describe = [&](int64_t index) { return Describe(index, dynamic_sizes); };
  return {.operands = inputs.Map(describe),
          .results = outputs.Map(describe),
          .options = OptionsOf(op),
          .around = SurroundingsOf(inputs, outputs)};
}

Builtin OperatorUses::CodeOf(const fb::Operator& op) const {
  Require(op.opcode_index() < Count(model_.operator_codes()), "an operator has no op code");
  const fb::OperatorCode& entry = *model_.operator_codes()->Get(op.opcode_index());
  return std::max(entry.builtin_code(), static_cast<Builtin>(entry.deprecated_builtin_code()));
}

const fb::Tensor* OperatorUses::TensorAt(int64_t index) const {
  return index >= 0 && index < links_.size() ? subgraph_.tensors()->Get(index) : nullptr;
}

const OperatorUses::Links& OperatorUses::LinksOf(int64_t index) const {
  static constexpr Links kNone;
  return TensorAt(index) != nullptr ? links_[index] : kNone;
}

bool OperatorUses::IsStored(int64_t index) const {
  const Links& links = LinksOf(index);
  return TensorAt(index) != nullptr && !TensorAt(index)->is_variable() && !links.is_input &&
         links.writer == nullptr;
}

// A file does not say which dynamic sizes are equal, so each gets a number of its own.
TensorUse OperatorUses::Describe(int64_t index, int64_t& dynamic_sizes) const {
  const fb::Tensor* tensor = TensorAt(index);
  if (tensor == nullptr) return {};
  const Ints shape = DeclaredShape(*tensor);
  TensorUse use = {
      .is_present = true,
      .dtype = FromTensorType(tensor->type()),
      .shape = shape.Map([&](int64_t size) { return size >= 0 ? size : -++dynamic_sizes; }),
      .may_be_empty = shape.Contains(0),
      .is_constant = IsStored(index),
  };
  if (use.is_constant && shape.AllAre(1)) use.number = NumberIn(read_(tensor->buffer()), use.dtype);
  const fb::Operator* writer = LinksOf(index).writer;
  if (writer != nullptr && CodeOf(*writer) == Builtin::DEQUANTIZE && Count(writer->inputs()) == 1 &&
      IsStored(writer->inputs()->Get(0))) {
    use.is_constant = true;
    use.is_stored_in_halves = TensorAt(writer->inputs()->Get(0))->type() == fb::TensorType::FLOAT16;
    use.is_stored_in_integers = !use.is_stored_in_halves;
  }
  use.is_in_blocks = use.is_per_channel = BlocksOf(*tensor) != nullptr;
  if (IsQuantized(*tensor)) {
    const fb::QuantizationParameters& parameters = *tensor->quantization();
    use.is_per_channel = Count(parameters.scale()) > 1;
    use.scale = use.is_per_channel ? 0 : parameters.scale()->Get(0);
    use.zero_point = Count(parameters.zero_point()) > 0 ? parameters.zero_point()->Get(0) : 0;
  }
  return use;
}

Surroundings OperatorUses::SurroundingsOf(const Ints& inputs, const Ints& outputs) const {
  if (inputs.empty() || outputs.empty()) return {};
  const Links& result = LinksOf(outputs[0]);
  const fb::Operator* reader = result.reads == 1 ? result.last_reader : nullptr;
  const Ints computed =
      Sorted(inputs.Filter([&](int64_t index) { return index >= 0 && !IsStored(index); }));
  const fb::Operator* prelu = WriterOf(inputs[0], {Builtin::PRELU});
  return {
      .only_reader = reader != nullptr ? SpecOf(CodeOf(*reader)).name : "",
      .reader_has_constant =
          reader != nullptr && Count(reader->inputs()) == 2 &&
          Numbers(reader->inputs()).Any([&](int64_t index) { return IsStored(index); }),
      .result_is_output = result.is_output,
      .operand_is_signed = IsSigned(inputs[0]),
      .repeats_operand = std::ranges::adjacent_find(computed) != computed.end(),
      .lanes_may_be_nan =
          !computed.empty() && LanesAreNan(IsStored(inputs[0]) ? computed[0] : inputs[0]),
      .follows_prelu =
          prelu != nullptr && WriterOf(prelu->inputs()->Get(0),
                                       {Builtin::CONV_2D, Builtin::FULLY_CONNECTED}) != nullptr,
      .follows_sum = IsBareSum(inputs[0]),
      .follows_layer = computed.Any([&](int64_t index) {
        using enum fb::BuiltinOperator;
        const fb::Operator* layer =
            WriterOf(index, {CONV_2D, DEPTHWISE_CONV_2D, TRANSPOSE_CONV, FULLY_CONNECTED});
        return layer != nullptr && !OptionsOf(*layer).fused_activation;
      }),
      .results_meet_again =
          outputs.size() > 1 && (MeetAgain(outputs) || AreRejoined(computed, outputs)),
  };
}

Ints OperatorUses::ShapeAt(int64_t index) const {
  return TensorAt(index) != nullptr ? DeclaredShape(*TensorAt(index)) : Ints();
}

bool OperatorUses::IsBareSum(int64_t index) const {
  const fb::Operator* sum = WriterOf(index, {Builtin::ADD});
  return sum != nullptr && !OptionsOf(*sum).fused_activation && !IsQuantized(*TensorAt(index)) &&
         Numbers(sum->inputs()).All([&](int64_t term) {
           return !IsStored(term) && ShapeAt(term) == ShapeAt(index);
         });
}

bool OperatorUses::AreRejoined(const Ints& wholes, const Ints& parts) const {
  const fb::Operator* reader = LinksOf(parts[0]).last_reader;
  if (reader == nullptr || CodeOf(*reader) != Builtin::CONCATENATION ||
      Sorted(Numbers(reader->inputs())) != Sorted(parts) ||
      parts.Any([&](int64_t part) { return LinksOf(part).reads != 1; })) {
    return false;
  }
  const auto shape = [&](int64_t index) { return ShapeAt(index); };
  return wholes.Map(shape) != Numbers(reader->outputs()).Map(shape);
}

bool OperatorUses::MeetAgain(const Ints& results) const {
  // A damaged file may have a cycle.
  constexpr int kFarthest = 64;
  int64_t index = results[0];
  for (int step = 0; step < kFarthest && LinksOf(index).reads == 1; ++step) {
    const fb::Operator& reader = *LinksOf(index).last_reader;
    const auto is_elementwise = [](const Op* op) { return op->Has(kElementwise); };
    if (std::ranges::none_of(SpecOf(CodeOf(reader)).ops, is_elementwise)) return false;
    if (Numbers(reader.inputs()).Any([&](int64_t input) { return results.IndexOf(input) > 0; }))
      return true;
    if (Count(reader.outputs()) != 1) return false;
    index = reader.outputs()->Get(0);
  }
  return false;
}

const fb::Operator* OperatorUses::WriterOf(int64_t index,
                                           std::initializer_list<Builtin> codes) const {
  const fb::Operator* writer = LinksOf(index).writer;
  const bool matches = writer != nullptr && Count(writer->inputs()) > 0 &&
                       std::ranges::count(codes, CodeOf(*writer)) > 0;
  return matches ? writer : nullptr;
}

// Unlike the rules, which avoid every doubtful case, this finds only those that are sure to fail.
bool OperatorUses::LanesAreNan(int64_t index) const {
  using enum fb::BuiltinOperator;
  constexpr int kFarthest = 8;
  const auto channels = [&](int64_t each) {
    const fb::Tensor* tensor = TensorAt(each);
    return tensor != nullptr && Count(tensor->shape()) > 1 ? Numbers(tensor->shape()).back() : 0;
  };
  const int64_t ragged = channels(index);
  for (int step = 0;
       step < kFarthest && ragged % kChannelsPerTexel != 0 && channels(index) == ragged; ++step) {
    if (WriterOf(index, {RSQRT}) != nullptr) return true;
    if (const fb::Operator* division = WriterOf(index, {DIV, FLOOR_MOD})) {
      const int64_t divisor = Numbers(division->inputs()).back();
      return ragged > 1 && channels(divisor) == ragged && !IsStored(divisor) &&
             TensorAt(index)->type() == fb::TensorType::FLOAT32 &&
             !OptionsOf(*division).fused_activation;
    }
    const fb::Operator* writer = WriterOf(index, {ADD, SUB, MUL, NEG, AVERAGE_POOL_2D});
    if (writer == nullptr || OptionsOf(*writer).fused_activation) return false;
    index = writer->inputs()->Get(0);
  }
  return false;
}

bool OperatorUses::IsSigned(int64_t index) const {
  using enum fb::BuiltinOperator;
  const Links& links = LinksOf(index);
  if (links.writer == nullptr) return links.is_input;
  const Builtin code = CodeOf(*links.writer);
  const bool is_leaky = code == LEAKY_RELU || code == PRELU || code == TANH;
  const bool is_layer = code == CONV_2D || code == DEPTHWISE_CONV_2D || code == TRANSPOSE_CONV;
  return is_leaky || (is_layer && !OptionsOf(*links.writer).fused_activation);
}

}  // namespace liteconv::tflite
