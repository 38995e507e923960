// A description of one use of a builtin that depends neither on the IR nor on the file format. The
// table's conditions are stated over it, so they apply alike to an operator that liteconv is about
// to write and to one in a file that another tool wrote.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "ir/graph.h"

namespace liteconv {

// An operand or a result.
struct TensorUse {
  // False for an optional operand that is left out.
  bool is_present = false;
  // The type that the file stores. Empty for one that the IR lacks, such as a complex number.
  std::optional<DType> dtype;
  // A dynamic size is negative. Within one KernelUse, equal numbers stand for equal sizes.
  Ints shape;
  // Whether it has no elements, or has a size that depends on values and so may be 0.
  bool may_be_empty = false;
  bool is_constant = false;
  // Whether it is a constant that a DEQUANTIZE widens from float16.
  bool is_stored_in_halves = false;
  // Likewise from integers.
  bool is_stored_in_integers = false;
  // Whether it is quantized with a scale for each channel.
  bool is_per_channel = false;
  // Whether it has a scale for each block of a row. It then counts as per channel too.
  bool is_in_blocks = false;
  // The scale of a tensor that is quantized with a single one, and otherwise 0.
  double scale = 0;
  int64_t zero_point = 0;
  // The element of a constant that has only one.
  std::optional<double> number;

  int64_t rank() const { return shape.size(); }
  bool is_quantized() const { return scale > 0 || is_per_channel; }
  bool is_computed() const { return is_present && !is_constant; }
  // Infinite if a size is dynamic.
  double count() const;
};

// The options on which a condition depends. A builtin that lacks one has its default.
struct KernelOptions {
  bool adjoint = false;
  bool align_corners = false;
  bool batch_dims = false;
  bool dilation = false;
  bool exclusive_or_reverse = false;
  bool fused_activation = false;
  bool half_pixel_centers = false;
  bool keep_num_dims = false;
  bool same_padding = false;
  bool shrink_axis_mask = false;
  bool symmetric = false;
  double alpha = 0;
  // Down and across, for a transposed convolution.
  std::array<int64_t, 2> strides = {1, 1};
  // The elements in a pool's window.
  int64_t taps = 1;
};

// What lies around an operator. The GPU merges neighbouring operators, and not always rightly.
struct Surroundings {
  // The builtin of the one operator that reads the result. Empty if there are none or several.
  std::string_view only_reader;
  // Whether that operator has two operands, of which one is constant.
  bool reader_has_constant = false;
  bool result_is_output = false;
  // Whether the first operand is likely to have negative elements, as a bare convolution has.
  bool operand_is_signed = false;
  // Whether two operands are one computed tensor.
  bool repeats_operand = false;
  // Whether the lanes that fill the input's last axis up to a multiple of 4 have been through an op
  // that makes NaN or infinity of a zero, such as a division.
  bool lanes_may_be_nan = false;
  // Whether the first operand comes from a PRELU, by nothing but elementwise ops.
  bool follows_prelu = false;
  // Whether the first operand is the bare sum of two computed tensors of its shape.
  bool follows_sum = false;
  // Whether an operand is the bare result of a convolution or a dense layer.
  bool follows_layer = false;
  // Whether the first result passes through nothing but elementwise ops, of which one reads another
  // result, as in the gate `tanh(a) * b`, or whether one concatenation joins all results in another
  // way.
  bool results_meet_again = false;
};

struct KernelUse {
  List<TensorUse> operands;
  List<TensorUse> results;
  KernelOptions options;
  Surroundings around;

  // A position past the end gives an absent tensor, since a file's operator may have too few.
  const TensorUse& operand(int64_t position) const;
  const TensorUse& result() const;
  // Of a builtin whose second operand names one axis of the first. Empty if that is no constant.
  std::optional<int64_t> axis() const;
};

// The use of a builtin that reads and computes these IR values, without any option. An operand
// that has no value is absent.
KernelUse UseOf(const Values& operands, const Values& results);
// The use that kernel selection will make of the node's builtin, as far as the node alone tells.
KernelUse UseOf(const Node& node);

}  // namespace liteconv
