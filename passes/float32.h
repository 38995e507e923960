// The runtime's kernels compute in float32 only.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// Makes every op on f16, bf16 or f64 one on f32, in subgraphs too; inputs and outputs keep their
// types. A cast to such a type does not round for arithmetic; a round trip through it rounds only
// if nothing is computed in that type. With `keep_halves`, large f16 weights stay f16 and are
// dequantized by the runtime. Returns the types that were computed in.
List<DType> ComputeInFloat32(Graph& graph, bool keep_halves);

}  // namespace liteconv
