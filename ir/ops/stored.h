// The two ops that only a graph with quantized types has. Their results' quantization is declared
// with Graph::SetQuantization(), like that of any other value.
#pragma once

#include "ir/graph.h"
#include "ir/types/quantization.h"

namespace liteconv {

namespace ops {
// A constant that kernels read in the form in which the file holds it. Its operand is either
// integers, which the result's quantization turns into f32 values, or f16 values, which stay f16.
extern const Op kStored;
// The same real values in another storage: it quantizes, requantizes or dequantizes its operand.
extern const Op kRecode;
}  // namespace ops

// The quantization of `integers` that scales and zero points describe by broadcasting against them,
// as the operands of `dequantize` do. Null unless all three are constants, the scales vary along
// one axis at most, the zero points are all the same, and the result is valid.
SharedQuantization QuantizationOf(Value integers, Value scale, Value zero_point);

// A `stored` node. `quantization` is null for f16 elements.
Value Stored(Value elements, SharedQuantization quantization);
// The `stored` form of dequantize(elements, scale, zero_point), for constants. No value if it has
// none.
Value AsStored(Value elements, Value scale, Value zero_point);
// The transpose of a `stored` constant as another one, whose scales follow their axis.
Value TransposeStored(const Node& stored, const Ints& perm);
// A `recode` node. With a null `quantization` its result is plain f32.
Value Recode(Value x, SharedQuantization quantization);

// Whether the node gathers plain floats from a stored table, which is dequantized row by row.
bool IsRowLookup(const Node& node);

// Whether one of the node's results has a quantized type, or it is one of the two ops above.
bool UsesQuantizedTypes(const Node& node);
// The same for any node of the graph or its subgraphs.
bool UsesQuantizedTypes(const Graph& graph);

}  // namespace liteconv
