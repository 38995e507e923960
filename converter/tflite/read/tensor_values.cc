#include "converter/tflite/read/tensor_values.h"

#include <cmath>

#include "converter/tflite/string_buffer.h"
#include "ir/constants/nibbles.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/quantization.h"
#include "ir/types/axes.h"

namespace liteconv::tflite {
namespace {

std::string Describe(const fb::Tensor& tensor) { return "tensor " + Quote(Text(tensor.name())); }

struct Parameters {
  Value scale, zero_point;
};

// Shaped to broadcast against `value`.
Parameters ParametersOf(const fb::Tensor& tensor, Value value) {
  const fb::QuantizationParameters& stored = *tensor.quantization();
  const List<float> scales = Items(stored.scale());
  const Ints zeros = Items(stored.zero_point());
  Require(zeros.size() == scales.size() || zeros.size() == 1, "it has ", scales.size(),
          " scales but ", zeros.size(), " zero points");
  Require(scales.All([](float scale) { return std::isfinite(scale) && scale >= 0; }),
          "a scale is negative or not finite");
  for (const int64_t zero : zeros) Narrow(zero);
  Ints sizes;
  if (scales.size() > 1) {
    // Some converters give a depthwise layer's bias the axis of its weights.
    const int64_t axis = value.rank() == 1 ? 0 : stored.quantized_dimension();
    Require(axis >= 0 && axis < value.rank() && value.dim(axis) == scales.size(), "its ",
            scales.size(), " scales do not fit axis ", axis, " of ", value.type());
    sizes = Ints(value.rank(), 1).With(axis, scales.size());
  }
  Graph& graph = value.graph();
  return {Constant(graph, Tensor::Of(DType::kF32, sizes, scales)),
          Constant(graph, zeros.AllAre(zeros[0]) ? Tensor::Of(DType::kI32, {}, zeros.Sub(0, 1))
                                                 : Tensor::Of(DType::kI32, sizes, zeros))};
}

}  // namespace

DType ElementType(const fb::Tensor& tensor) {
  const auto require = [&](bool holds, std::string_view kind) {
    if (!holds) Refuse(Describe(tensor), ' ', kind, ", which is not supported");
  };
  const bool is_nibble_weight = tensor.type() == fb::TensorType::INT4 && tensor.buffer() != 0 &&
                                (IsQuantized(tensor) || BlocksOf(tensor) != nullptr);
  const std::optional<DType> dtype = is_nibble_weight ? DType::kI8 : FromTensorType(tensor.type());
  require(dtype.has_value(), "has the type " + TypeName(tensor.type()));

  require(tensor.sparsity() == nullptr, "is sparse");
  require(tensor.external_buffer() == 0, "has its data in another file");
  require(tensor.quantization() == nullptr || BlocksOf(tensor) != nullptr ||
              tensor.quantization()->details_type() == fb::QuantizationDetails::NONE,
          "is quantized by a custom scheme");
  return dtype.value_or(DType::kF32);
}

void TensorValues::Define(int64_t index, Value value) {
  const fb::Tensor& declared = tensor(index);
  const DType dtype = ElementType(declared);
  const auto define = [&]() -> Known {
    Require(!IsDefined(index), Code::kDamagedFile, "it is written twice");
    const bool is_rounded = IsQuantized(declared) && value.dtype() == DType::kF32;
    Require(is_rounded || value.dtype() == dtype, "it is declared as ", dtype, " but computed as ",
            value.dtype());
    Require(value.constant() != nullptr || declared.type() != fb::TensorType::INT4,
            "only a constant can have 4 bits");
    if (const auto* blocks = BlocksOf(declared)) return {value, RealOfBlocks(value, *blocks)};
    if (!IsQuantized(declared)) return {value, value};
    const auto [scale, zero_point] = ParametersOf(declared, value);
    if (is_rounded) {
      return {Quantize(value, scale, zero_point, dtype, LevelsOf(dtype)),
              FakeQuant(value, scale, zero_point, LevelsOf(dtype))};
    }
    // A wide bias is as plain as any other; the writer works its scale out again.
    const Value integers = ByteWidth(dtype) > 4 ? Cast(value, DType::kF32) : value;
    const Value real = Dequantize(integers, scale, zero_point);
    return {value, integers == value ? real : SpellOutQuantization(real.node())};
  };
  known_[index] = InContext([&] { return Describe(declared); }, define);
}

Value TensorValues::RealOfBlocks(Value integers, const fb::BlockwiseQuantization& blocks) {
  const int64_t size = blocks.block_size();
  const Ints sizes = RequireConstant(integers, "tensor in blocks").sizes();
  Require(integers.dtype() == DType::kI8 && sizes.size() == 2 && size > 0 && sizes[1] % size == 0,
          "blocks of ", size, " do not divide the rows of a matrix ", integers.type());
  const auto parameter = [&](int64_t index) {
    return ConstantOf(tensor(index)).Reshaped({sizes[0], sizes[1] / size});
  };
  const Tensor scales = parameter(blocks.scales());
  Require(scales.dtype() == DType::kF16, "its scales are ", scales.dtype(), ", not f16");
  Require(blocks.zero_points() < 0 || parameter(blocks.zero_points()).Splat() == 0,
          "its blocks have zero points, which the CPU's kernels ignore");
  return Dequantize(integers,
                    Constant(graph_, SpreadOverBlocks(scales.ConvertedTo(DType::kF32), size)), {});
}

Tensor TensorValues::ConstantOf(const fb::Tensor& declared) const {
  const DType dtype = ElementType(declared);
  const Ints sizes = Numbers(declared.shape());
  const Bytes bytes = file_.Buffer(declared.buffer());
  const int64_t count = ElementCount(sizes);
  Require(bytes.size() > 0 || count == 0, "it is no input or constant, and no earlier op ",
          "computes it");
  if (dtype == DType::kString) return DecodeStrings(sizes, bytes);
  if (declared.type() == fb::TensorType::INT4) {
    return UnpackedNibbles(bytes.Sub(0, (count + 1) / 2), sizes, NibbleCode::kSigned);
  }
  return {dtype, sizes, bytes.Sub(0, count * ByteWidth(dtype))};
}

const TensorValues::Known& TensorValues::Find(int64_t index) {
  if (IsDefined(index)) return known_[index];
  const fb::Tensor& declared = tensor(index);
  Require(!declared.is_variable(), Describe(declared),
          " is a variable, whose state lasts from one call to the next, which is not supported");
  ElementType(declared);
  const auto read = [&] { return Constant(graph_, ConstantOf(declared)); };
  Define(index, InContext([&] { return Describe(declared); }, read));
  return known_[index];
}

}  // namespace liteconv::tflite
