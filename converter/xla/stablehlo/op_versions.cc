#include "converter/xla/stablehlo/op_versions.h"

#include <algorithm>
#include <map>

namespace liteconv::xla::stablehlo {
namespace {

using Properties = List<Property>;

// For a promise about the operands, a wish for a precision that float32 meets, or an attribute that
// the decoder itself acts on.
Property Unused(std::string_view name) { return {name, ""}; }

List<OpVersion> PlainOps() {
  const List<std::pair<std::string_view, std::string_view>> renamed = {
      {"bitcast_convert", "bitcast-convert"},
      {"count_leading_zeros", "count-leading-zeros"},
      {"dynamic_update_slice", "dynamic-update-slice"},
      {"is_finite", "is-finite"},
      {"optimization_barrier", "opt-barrier"},
      {"round_nearest_afz", "round-nearest-afz"},
      {"round_nearest_even", "round-nearest-even"},
      {"shift_left", "shift-left"},
      {"shift_right_arithmetic", "shift-right-arithmetic"},
      {"shift_right_logical", "shift-right-logical"},
      // The grid that a value is rounded to is part of its type.
      {"uniform_dequantize", "convert"},
      {"uniform_quantize", "convert"},
  };
  List<OpVersion> rows;
  for (const auto& [name, opcode] : renamed) rows.push_back({name, 1, opcode});
  for (const std::string_view name :
       {"abs",       "add",     "and",    "atan2", "ceil",     "clamp",   "complex",
        "convert",   "divide",  "floor",  "fma",   "imag",     "maximum", "minimum",
        "multiply",  "negate",  "not",    "or",    "popcnt",   "power",   "real",
        "remainder", "reshape", "select", "sign",  "subtract", "tuple",   "xor"}) {
    rows.push_back({name, 1, name});
  }
  return rows;
}

List<OpVersion> TranscendentalOps() {
  const List<std::pair<std::string_view, std::string_view>> names = {
      {"cbrt", "cbrt"},
      {"cosine", "cosine"},
      {"exponential", "exponential"},
      {"exponential_minus_one", "exponential-minus-one"},
      {"log", "log"},
      {"log_plus_one", "log-plus-one"},
      {"logistic", "logistic"},
      {"rsqrt", "rsqrt"},
      {"sine", "sine"},
      {"sqrt", "sqrt"},
      {"tan", "tan"},
      {"tanh", "tanh"},
  };
  const Properties accuracy = {Unused("result_accuracy")};
  List<OpVersion> rows = {{"exp2", 1, "exp2", accuracy}, {"log2", 1, "log2", accuracy}};
  for (const auto& [name, opcode] : names) {
    rows += {{name, 1, opcode}, {name, 2, opcode, accuracy}};
  }
  return rows;
}

List<OpVersion> ShapeOps() {
  const Property targets = {"broadcast_dimensions", "dimensions"};
  const Property counted = {"iota_dimension", "dimensions"};
  return {
      {"broadcast", 1, "broadcast-leading", {"broadcast_sizes"}},
      {"broadcast_in_dim", 1, "broadcast", {targets}},
      {"dynamic_broadcast_in_dim",
       1,
       "broadcast",
       {targets, Unused("known_expanding_dimensions"), Unused("known_nonexpanding_dimensions")},
       {"shape"}},
      {"concatenate", 1, "concatenate", {{"dimension", "dimensions"}}},
      {"get_dimension_size", 1, "get-dimension-size", {{"dimension", "dimensions"}}},
      {"iota", 1, "iota", {counted}},
      {"dynamic_iota", 1, "iota", {counted}, {"shape"}},
      {"pad", 1, "pad", {"edge_padding_low", "edge_padding_high", "interior_padding"}},
      {"dynamic_pad", 1, "pad", {}, {"edge_padding_low", "edge_padding_high", "interior_padding"}},
      {"dynamic_reshape", 1, "reshape", {}, {"shape"}},
      {"reverse", 1, "reverse", {"dimensions"}},
      {"slice", 1, "slice", {"start_indices", "limit_indices", "strides"}},
      {"dynamic_slice", 1, "dynamic-slice", {"slice_sizes"}},
      {"real_dynamic_slice", 1, "real-dynamic-slice", {}, {"strides"}},
      {"transpose", 1, "transpose", {{"permutation", "dimensions"}}},
  };
}

List<OpVersion> IndexingOps() {
  const Properties gather = {"collapsed_slice_dims", "index_vector_dim",
                             Unused("indices_are_sorted"), "offset_dims", "start_index_map"};
  const Properties gather_batches = {"operand_batching_dims", "start_indices_batching_dims"};
  const Properties sizes = {"slice_sizes"};
  const Properties scatter = {"index_vector_dim",       Unused("indices_are_sorted"),
                              "inserted_window_dims",   "scatter_dims_to_operand_dims",
                              Unused("unique_indices"), "update_window_dims"};
  const Properties scatter_batches = {"input_batching_dims", "scatter_indices_batching_dims"};
  return {
      {"gather", 1, "gather", gather + sizes},
      {"gather", 2, "gather", gather + gather_batches + sizes},
      {"dynamic_gather", 1, "gather", gather, {"slice_sizes"}},
      {"dynamic_gather", 2, "gather", gather + gather_batches, {"slice_sizes"}},
      {"scatter", 1, "scatter", scatter},
      {"scatter", 2, "scatter", scatter + scatter_batches},
  };
}

List<OpVersion> ContractionOps() {
  const Properties dot = {{"lhs_batching_dimensions", "lhs_batch_dimensions"},
                          {"rhs_batching_dimensions", "rhs_batch_dimensions"},
                          "lhs_contracting_dimensions",
                          "rhs_contracting_dimensions",
                          Unused("precision_config")};
  const Properties algorithm = {
      Unused("accumulation_type"),        Unused("allow_imprecise_accumulation"),
      Unused("lhs_component_count"),      Unused("lhs_precision_type"),
      Unused("num_primitive_operations"), Unused("rhs_component_count"),
      Unused("rhs_precision_type")};
  const Properties convolution = {"batch_group_count",
                                  "feature_group_count",
                                  "input_batch_dimension",
                                  "input_feature_dimension",
                                  "input_spatial_dimensions",
                                  "kernel_input_feature_dimension",
                                  "kernel_output_feature_dimension",
                                  "kernel_spatial_dimensions",
                                  "output_batch_dimension",
                                  "output_feature_dimension",
                                  "output_spatial_dimensions",
                                  "window_reversal",
                                  "window_strides",
                                  {"lhs_dilation", "base_dilations"},
                                  {"rhs_dilation", "window_dilations"},
                                  Unused("precision_config")};
  return {
      {"dot", 1, "matrix-product", {Unused("precision_config")}},
      {"dot_general", 1, "dot", dot},
      {"dot_general", 2, "dot", dot + algorithm},
      {"dot_general", 3, "dot",
       dot + algorithm + Properties{"block_scaling_config", "sparsity_config"}},
      {"convolution", 1, "convolution", convolution + Properties{"padding"}},
      {"dynamic_conv", 1, "convolution", convolution + Properties{Unused("padding")}, {"padding"}},
      {"dynamic_conv", 2, "convolution", convolution, {"padding"}},
  };
}

List<OpVersion> ComputingOps() {
  const Properties window = {"padding", "window_dimensions", "window_strides"};
  return {
      {"batch_norm_inference", 1, "batch-norm-inference", {"epsilon", "feature_index"}},
      {"compare", 1, "compare", {{"compare_type", "comparison_type"}, "comparison_direction"}},
      {"constant", 1, "constant", {Unused("value")}},
      {"fft", 1, "fft", {"fft_length", "fft_type"}},
      {"get_tuple_element", 1, "get-tuple-element", {"index"}},
      {"reduce", 1, "reduce", {"dimensions"}},
      {"reduce_precision", 1, "reduce-precision", {"exponent_bits", "mantissa_bits"}},
      {"reduce_window", 1, "reduce-window",
       window + Properties{"base_dilations", "window_dilations"}},
      {"select_and_scatter", 1, "select-and-scatter", window},
      // Every sort of ours is stable.
      {"sort", 1, "sort", {{"dimension", "dimensions"}, Unused("is_stable")}},
  };
}

List<OpVersion> CallingOps() {
  const Properties composite = {Unused("composite_attributes"), Unused("decomposition"),
                                Unused("name"), Unused("version")};
  const Properties custom_call = {Unused("api_version"),
                                  Unused("backend_config"),
                                  Unused("call_target_name"),
                                  Unused("called_computations"),
                                  Unused("has_side_effect"),
                                  Unused("operand_layouts"),
                                  Unused("output_operand_aliases"),
                                  Unused("result_layouts")};
  return {
      {"call", 1, "call", {Unused("callee")}},
      {"case", 1, "case"},
      {"composite", 1, "call", composite},
      {"composite", 2, "call", composite},
      {"custom_call", 1, "custom-call", custom_call},
      {"custom_call", 2, "custom-call", custom_call + Properties{Unused("result_tilings")}},
      {"func",
       1,
       "",
       {Unused("arg_attrs"), Unused("function_type"), Unused("res_attrs"), Unused("sym_name"),
        Unused("sym_visibility")}},
      {"if", 1, "case"},
      {"while", 1, "while"},
  };
}

}  // namespace

const List<OpVersion>& OpVersions() {
  static const List<OpVersion> table = [] {
    List<OpVersion> rows = PlainOps() + TranscendentalOps() + ShapeOps() + IndexingOps() +
                           ContractionOps() + ComputingOps() + CallingOps();
    std::ranges::stable_sort(rows, {}, &OpVersion::name);
    for (OpVersion& row : rows) std::ranges::sort(row.properties, {}, &Property::name);
    return rows;
  }();
  return table;
}

const OpVersion* FindOpVersion(std::string_view stored_name) {
  static const auto by_stored_name = [] {
    std::map<std::string, const OpVersion*, std::less<>> rows;
    for (const OpVersion& row : OpVersions()) rows[Cat(row.name, "_v", row.version)] = &row;
    return rows;
  }();
  const auto found = by_stored_name.find(stored_name);
  return found != by_stored_name.end() ? found->second : nullptr;
}

std::string DescribeUnknownOp(std::string_view stored_name) {
  const size_t suffix = std::min(stored_name.rfind("_v"), stored_name.size());
  const std::string_view name = stored_name.substr(0, suffix);
  if (!OpVersions().Any([&](const OpVersion& row) { return row.name == name; })) {
    return Cat("stablehlo.", name);
  }
  return Cat("stablehlo.", name, " in version ",
             stored_name.substr(std::min(suffix + 2, stored_name.size())));
}

}  // namespace liteconv::xla::stablehlo
