#include "ir/quantization_verifier.h"

#include <cfloat>
#include <cmath>

#include "ir/ops/contraction.h"
#include "ir/ops/convolution.h"
#include "ir/ops/leaves.h"
#include "ir/ops/lstm.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "ir/ops/stored.h"

namespace liteconv {
namespace {

bool IsQuantized(Value value) { return value.type().is_quantized(); }
bool IsReal(Value value) { return IsFloat(value.dtype()); }

void VerifyParameters(Value value) {
  const Quantization& quantization = *value.type().quantization;
  Require(value.dtype() == DType::kF32, "only f32 can be quantized, not ", value.dtype());
  const std::string reason = quantization.WhyInvalid(value.shape());
  Require(reason.empty(), reason);
  if (value.DefinedBy(ops::kStored)) return;
  Require(quantization.granularity == Granularity::kTensor,
          "only a stored constant can have scales per axis or block");
  Require(quantization.scales[0] > 0, "only a stored constant can have a scale of 0");
}

void VerifyStored(const Node& stored) {
  const Tensor& elements = RequireConstant(stored.operand(0), "operand");
  if (IsFloat(elements.dtype())) return;
  Require(IsQuantized(stored.result()), "stored integers need a quantized type");
  const StorageType storage = stored.type().quantization->storage;
  Require(elements.dtype() == HolderOf(storage), storage, " is held in ", HolderOf(storage),
          ", not in ", elements.dtype());
  if (storage == AsStorageType(elements.dtype()) || elements.is_known_to_hold_nibbles()) return;
  constexpr int64_t kBlockBytes = 64 << 10;
  for (const Tensor& block : elements.Compact().Blocks(kBlockBytes)) {
    for (const double level : block.values<double>()) {
      Require(level >= Lowest(storage) && level <= Highest(storage), level, " is out of range for ",
              storage);
    }
  }
}

// Real operands and results are either all plain, or all held in the same type of integer.
void RequireOneStorageType(const Values& values) {
  const auto storage_of = [](Value value) {
    return IsQuantized(value) ? std::optional(value.type().quantization->storage) : std::nullopt;
  };
  for (const Value value : values) {
    Require(storage_of(value) == storage_of(values[0]), "it mixes ", values[0].type(), " and ",
            value.type(), "; put a recode between them");
  }
}

// An op that copies integers cannot change what they stand for.
void VerifyMovement(const Node& node) {
  for (const Value operand : node.operands().Filter(IsReal)) {
    // Padding with zero means padding with the zero point.
    if (node.Is(ops::kPad) && SplatOf(operand) == 0) continue;
    Require(HaveSameQuantization(operand.type(), node.type()), "it only moves elements, but turns ",
            operand.type(), " into ", node.type());
  }
}

// The scale of one output channel, of weights or a bias that have one per tensor or per channel.
double ChannelScale(Value value, int64_t channel) {
  const List<float>& scales = value.type().quantization->scales;
  return scales[scales.size() == 1 ? 0 : channel];
}

// An integer kernel adds its bias to a sum of products of integers, so the bias needs their scale.
void VerifyBias(Value input, Value weights, Value bias) {
  constexpr double kTolerance = 1e-5;
  if (SplatOf(bias) == 0) return;
  Require(IsQuantized(bias) && bias.type().quantization->granularity != Granularity::kBlock &&
              BitWidth(bias.type().quantization->storage) >= 32 &&
              bias.type().quantization->zero_points.AllAre(0),
          "its bias is ", bias.type(),
          ", but must be zero, or have 32 or 64 bits and no zero point");
  for (int64_t channel = 0; channel < bias.dim(0).size(); ++channel) {
    const double product = ChannelScale(input, channel) * ChannelScale(weights, channel);
    Require(std::abs(ChannelScale(bias, channel) - product) <= kTolerance * product + FLT_MIN,
            "the bias of channel ", channel, " has the scale ",
            static_cast<float>(ChannelScale(bias, channel)),
            ", but those of the input and the weights multiply to ", static_cast<float>(product));
  }
}

// A layer with quantized weights is either an integer kernel, or a hybrid one with all else plain.
void VerifyLayer(const Node& layer) {
  const Value input = layer.operand(0);
  const Value weights = layer.operand(1);
  const Value bias = layer.operand(2);
  Require(IsQuantized(weights), "its weights must be quantized if anything else is");
  const Quantization& quantization = *weights.type().quantization;
  Require(quantization.granularity != Granularity::kAxis || quantization.axis == 0,
          "the scales of its weights must run along the output channels, which are axis 0");
  if (!IsQuantized(input)) return RequireOneStorageType({input, bias, layer.result()});
  RequireOneStorageType({input, layer.result()});
  Require(quantization.granularity != Granularity::kBlock,
          "weights in blocks need a plain input, since a sum of integers has one scale");
  VerifyBias(input, weights, bias);
}

}  // namespace

void VerifyQuantization(const Node& node) {
  if (!UsesQuantizedTypes(node) && !node.operands().Any(IsQuantized)) return;
  for (const Value result : node.results().Filter(IsQuantized)) VerifyParameters(result);
  if (node.Is(ops::kInput) || node.Is(ops::kOutput) || node.Is(ops::kRecode)) return;
  if (node.Is(ops::kStored)) return VerifyStored(node);
  if (node.Is(ops::kConv) || node.Is(ops::kConvTranspose) || node.Is(ops::kFullyConnected)) {
    return VerifyLayer(node);
  }
  const bool takes_plain_values_only = node.Is(ops::kConstant) || node.Is(ops::kQuantize) ||
                                       node.Is(ops::kDequantize) || node.Is(ops::kFakeQuant) ||
                                       !node.attrs().subgraphs().empty();
  Require(!takes_plain_values_only, node.op().name, " neither takes nor yields quantized types");
  if (IsRowLookup(node)) return;
  if (node.op().Has(kMovesData)) return VerifyMovement(node);
  if (node.Is(ops::kLstm)) {
    Require(node.operands().All(IsQuantized), "all its operands must be quantized if any is");
    return RequireOneStorageType({node.operand(0), node.result()});
  }
  RequireOneStorageType((node.operands() + node.results()).Filter(IsReal));
}

}  // namespace liteconv
