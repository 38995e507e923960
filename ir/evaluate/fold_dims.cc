#include "ir/evaluate/fold_dims.h"

#include "ir/evaluate/fold_fractions.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/reduction.h"
#include "ir/types/axes.h"
#include "ir/types/dim_bounds.h"

namespace liteconv {
namespace {

constexpr int64_t kMostElements = 256;

bool IsSmall(const Type& type) {
  return !IsFloat(type.dtype) && IsStatic(type.shape) &&
         ElementCount(Sizes(type.shape)) <= kMostElements;
}

// Runs the op on positions in a table of expressions, which it cannot tell from numbers.
std::optional<Dims> Move(const Node& node, const List<Dims>& operands) {
  Dims table;
  List<Tensor> tensors;
  for (int64_t i = 0; i < operands.size(); ++i) {
    const Value operand = node.operand(i);
    if (node.op().IsData(i)) {
      tensors.push_back(Tensor::Of(DType::kI64, Sizes(operand.shape()),
                                   Range(table.size(), table.size() + operands[i].size())));
      table += operands[i];
    } else if (operand.constant() != nullptr) {
      tensors.push_back(*operand.constant());
    } else {
      return std::nullopt;
    }
  }
  return table.Pick(node.op().Evaluate(tensors, node.attrs())[0].values<int64_t>());
}

std::optional<Dim> FromBool(std::optional<bool> truth, bool negate = false) {
  if (!truth) return std::nullopt;
  return *truth != negate ? 1 : 0;
}

std::optional<bool> AreEqual(Dim a, Dim b) {
  if (a == b) return true;
  if (IsLess(a, b) == true || IsLess(b, a) == true) return false;
  return std::nullopt;
}

std::optional<Dim> Apply(const Node& node, const Dims& x) {
  if (node.Is(ops::kCast) && Holds(node.type().dtype, DType::kI32)) return x[0];
  if (node.Is(ops::kNeg)) return -x[0];
  if (node.Is(ops::kAbs)) return Greatest(x[0], -x[0]);
  if (node.Is(ops::kAdd)) return x[0] + x[1];
  if (node.Is(ops::kSub)) return x[0] - x[1];
  if (node.Is(ops::kMul)) return x[0] * x[1];
  if (node.Is(ops::kMax)) return Greatest(x[0], x[1]);
  if (node.Is(ops::kMin)) return Least(x[0], x[1]);
  if (node.Is(ops::kFloorDiv)) return FloorDiv(x[0], x[1]);
  if (node.Is(ops::kFloorMod)) return FloorMod(x[0], x[1]);
  if (node.Is(ops::kDiv) && x[1].lowest() >= 0) {
    return FloorDiv(Greatest(x[0], 0), x[1]) - FloorDiv(Greatest(-x[0], 0), x[1]);
  }
  if (node.Is(ops::kEqual)) return FromBool(AreEqual(x[0], x[1]));
  if (node.Is(ops::kNotEqual)) return FromBool(AreEqual(x[0], x[1]), true);
  if (node.Is(ops::kLess)) return FromBool(IsLess(x[0], x[1]));
  if (node.Is(ops::kLessEqual)) return FromBool(IsLess(x[1], x[0]), true);
  if (node.Is(ops::kSelect)) return x[0] != 0 ? x[1] : x[2];
  return std::nullopt;
}

std::optional<Dims> Map(const Node& node, const List<Dims>& operands) {
  const Ints sizes = Sizes(node.shape());
  List<Dims> arguments(ElementCount(sizes));
  for (int64_t i = 0; i < operands.size(); ++i) {
    const Tensor positions =
        Tensor::Of(DType::kI64, Sizes(node.operand(i).shape()), Range(operands[i].size()));
    const Dims broadcast = operands[i].Pick(positions.Broadcast(sizes).values<int64_t>());
    for (int64_t k = 0; k < arguments.size(); ++k) arguments[k].push_back(broadcast[k]);
  }
  Dims result;
  for (const Dims& each : arguments) {
    const std::optional<Dim> element = Apply(node, each);
    if (!element) return std::nullopt;
    result.push_back(*element);
  }
  return result;
}

std::optional<Dims> ReduceAll(const Node& node, const Dims& elements) {
  if (Product(node.shape()) != 1) return std::nullopt;
  if (node.Is(ops::kProd)) return Dims{Product(elements)};
  if (!node.Is(ops::kSum)) return std::nullopt;
  Dim sum;
  for (const Dim element : elements) sum = sum + element;
  return Dims{sum};
}

}  // namespace

Value FoldDims(const Node& node) {
  if (node.Is(ops::kCast) && IsFloat(node.operand(0).dtype())) return FoldFractions(node);
  const Values& values = node.operands();
  if (!values.Any([](Value value) { return value.DefinedBy(ops::kDims) != nullptr; }) ||
      !IsSmall(node.type()) || !node.attrs().is_static()) {
    return {};
  }
  List<Dims> operands;
  for (const Value value : values) {
    const std::optional<Dims> elements = IsSmall(value.type()) ? KnownDims(value) : std::nullopt;
    if (!elements) return {};
    operands.push_back(*elements);
  }
  const std::optional<Dims> result = node.op().Has(kMovesData)     ? Move(node, operands)
                                     : node.op().Has(kElementwise) ? Map(node, operands)
                                                                   : ReduceAll(node, operands[0]);
  return result ? FromDims(node.graph(), node.type(), *result) : Value();
}

}  // namespace liteconv
