// Builtins that liteconv never writes. Their rows hold what is known for checking other tools'
// files: the releases of their op versions, whether Micro has a kernel, and for some what the GPU
// does.
#include "passes/kernels/rows/rows.h"

namespace liteconv::rows {
namespace {

constexpr Condition kIndicesOfAnImage{"$0 of indices with rows and columns",
                                      [](const KernelUse& use) {
                                        const Ints& shape = use.operand(0).shape;
                                        return shape.size() == 3 && shape[1] != 1;
                                      }};

}  // namespace

Rows Unwritten() {
  static const Rows rows = {
      {.name = "ADD_N",
       .gpu = {.types = {kF32}, .most_operands = 2},
       .micro = {.resolver = "AddAddN"}},
      {.name = "BROADCAST_ARGS", .micro = {.resolver = "AddBroadcastArgs"}},
      {.name = "EXPAND_DIMS", .gpu = {.gaps = {kMissing}}, .micro = {.resolver = "AddExpandDims"}},
      {.name = "FILL",
       .releases = {{1, 13}, {2, 3}, {2, 5}, {2, 12}},
       .micro = {.resolver = "AddFill"}},
      {.name = "GREATER", .gpu = {.gaps = kOrderedGaps}, .micro = {.resolver = "AddGreater"}},
      {.name = "GREATER_EQUAL",
       .gpu = {.gaps = kOrderedGaps},
       .micro = {.resolver = "AddGreaterEqual"}},
      {.name = "IMAG", .releases = {{2, 5}}},
      {.name = "L2_NORMALIZATION",
       .gpu = {.gaps = {kMissing}},
       .micro = {.resolver = "AddL2Normalization"}},
      {.name = "L2_POOL_2D", .gpu = {.gaps = {kMissing}}, .micro = {.resolver = "AddL2Pool2D"}},
      {.name = "ONE_HOT", .gpu = {.gaps = {{&kIndicesOfAnImage, kMiscomputes}}}},
      {.name = "REAL", .releases = {{2, 5}}},
      {.name = "RFFT2D", .releases = {{2, 5}}},
      {.name = "SQUARE", .gpu = {.types = {kF32}}, .micro = {.resolver = "AddSquare"}},
      {.name = "SVDF", .micro = {.resolver = "AddSvdf"}},
      {.name = "ZEROS_LIKE", .gpu = {.gaps = {kMissing}}, .micro = {.resolver = "AddZerosLike"}},
  };
  return rows;
}

}  // namespace liteconv::rows
