// The kernels that find elements by their values, combine them by segment, or draw them at random.
#include "ir/ops/search.h"

#include "converter/tflite/select/select.h"
#include "ir/ops/leaves.h"
#include "ir/ops/noise.h"
#include "ir/types/axes.h"
#include "passes/kernels/table.h"

namespace liteconv::tflite {

std::optional<Kernel> SelectNoise(const Node& node) {
  if (!node.op().Has(kRandom)) return std::nullopt;
  const Values operands = node.Is(ops::kMultinomial)
                              ? Values{node.operand(0), IndexScalar(node, node.shape()[1])}
                              : Values{IndexVector(node, node.shape())};
  return MakeKernel(CodeOf(*KernelFor(node)), operands, node.result(),
                    fb::RandomOptionsT{.seed = node[kSeeds][0], .seed2 = node[kSeeds][1]});
}

std::optional<Kernel> SelectSearch(const Node& node) {
  const Values& operands = node.operands();
  const auto size = [&](int64_t axis) {
    return Values{IndexScalar(node, node.result().dim(axis))};
  };
  if (node.Is(ops::kWhere)) return Kernel{Builtin::WHERE, operands, node.results()};
  if (node.Is(ops::kFindString)) {
    // The writer makes a table of the keys and their positions, which takes their place.
    const int64_t count = RequireConstant(operands[1], "keys").count();
    const Value positions = Constant(node.graph(), Tensor::Vector(DType::kI64, Range(count)));
    return Kernel{
        Builtin::HASHTABLE_FIND,
        {operands[1], positions, operands[0], DimScalar(node.graph(), DType::kI64, count)},
        node.results()};
  }
  if (node.Is(ops::kUnique)) {
    Kernel kernel = MakeKernel(Builtin::UNIQUE, operands, {},
                               fb::UniqueOptionsT{.idx_out_type = fb::TensorType::INT32});
    kernel.outputs = node.results();
    return kernel;
  }
  if (node.Is(ops::kDynamicTopK)) {
    return Kernel{Builtin::TOPK_V2, operands + size(-1), node.results()};
  }
  if (node.Is(ops::kNonMaxSuppression)) {
    return Kernel{Builtin::NON_MAX_SUPPRESSION_V4, operands.Sub(0, 2) + size(0) + operands.Sub(2),
                  node.results()};
  }
  const KernelSpec* spec = KernelFor(node);
  if (spec == nullptr || spec->encoding != Encoding::kSegments) return std::nullopt;
  return MakeKernel(CodeOf(*spec), operands + size(0), node.result());
}

}  // namespace liteconv::tflite
