#include "passes/layout/rearrangement.h"

#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

constexpr int64_t kLongestChain = 8;

bool Divides(Dim divisor, Dim size) { return size == divisor || FloorMod(size, divisor) == 0; }

double Cost(const Type& type, const Rearrangement& move) {
  constexpr double kBrokenRows = 1.0625;
  if (!move.moves_data()) return 0;
  return type.EstimatedBytes() * (move.perm().back() == move.perm().size() - 1 ? 1 : kBrokenRows);
}

}  // namespace

Rearrangement::Rearrangement(const Dims& shape)
    : factors_(shape), perm_(Range(shape.size())), shape_(shape) {
  Coalesce();
}

void Rearrangement::Coalesce() {
  const auto remove = [&](int64_t position) {
    const int64_t factor = perm_[position];
    factors_ = factors_.Removing(factor);
    perm_ = perm_.Removing(position).Map([&](int64_t f) { return f > factor ? f - 1 : f; });
  };
  for (int64_t i = perm_.size() - 1; i >= 0; --i) {
    if (factors_[perm_[i]] == 1) remove(i);
  }
  for (int64_t i = perm_.size() - 1; i > 0; --i) {
    if (perm_[i] != perm_[i - 1] + 1) continue;
    factors_[perm_[i - 1]] = factors_[perm_[i - 1]] * factors_[perm_[i]];
    remove(i);
  }
}

// Splits factors until each axis of `shape` is a run of them, and returns each axis's positions
// in `perm_`.
std::optional<List<Ints>> Rearrangement::SplitInto(const Dims& shape) {
  if (shape.Contains(0)) return std::nullopt;
  List<Ints> runs;
  int64_t next = 0;
  for (Dim rest : shape) {
    runs.emplace_back();
    for (; rest != 1; ++next) {
      if (next == perm_.size()) return std::nullopt;
      const int64_t factor = perm_[next];
      const Dim size = factors_[factor];
      if (!Divides(size, rest)) {
        if (!Divides(rest, size)) return std::nullopt;
        factors_ = factors_.With(factor, rest).Inserting(factor + 1, FloorDiv(size, rest));
        perm_ = perm_.Map([&](int64_t f) { return f > factor ? f + 1 : f; })
                    .Inserting(next + 1, factor + 1);
      }
      rest = FloorDiv(rest, factors_[factor]);
      runs.back().push_back(next);
    }
  }
  return next == perm_.size() ? std::optional(runs) : std::nullopt;
}

Rearrangement Rearrangement::ThenReshape(const Dims& shape) const {
  Rearrangement result = moves_data() ? *this : Rearrangement(shape);
  result.shape_ = shape;
  return result;
}

std::optional<Rearrangement> Rearrangement::ThenTranspose(const Ints& perm) const {
  Rearrangement result = *this;
  result.shape_ = shape_.Pick(perm);
  if (!moves_data()) {
    result.factors_ = shape_;
    result.perm_ = perm;
  } else {
    const std::optional<List<Ints>> runs = result.SplitInto(shape_);
    if (!runs) return std::nullopt;
    Ints positions;
    for (const int64_t axis : perm) positions += (*runs)[axis];
    result.perm_ = result.perm_.Pick(positions);
  }
  result.Coalesce();
  return result;
}

std::optional<Rearrangement> Rearrangement::Then(const Node& node) const {
  return node.Is(ops::kReshape) ? ThenReshape(node.shape()) : ThenTranspose(node[kPerm]);
}

Rearrangement Rearrangement::Undone(const Dims& source_shape) const {
  Rearrangement undone = *this;
  undone.factors_ = factors_.Pick(perm_);
  undone.perm_ = Inverse(perm_);
  undone.shape_ = source_shape;
  return undone;
}

// The permutation of the source's own axes that does this, if each factor is a run of them.
std::optional<Ints> Rearrangement::PermOn(const Dims& source_shape) const {
  List<Ints> runs;
  int64_t axis = 0;
  for (const Dim factor : factors_) {
    runs.emplace_back();
    for (Dim size = 1; size != factor; size = size * source_shape[axis++]) {
      if (axis == source_shape.size()) return std::nullopt;
      runs.back().push_back(axis);
    }
  }
  Ints perm;
  for (const int64_t factor : perm_) perm = perm + runs[factor];
  perm = perm + Range(axis, source_shape.size());
  if (perm.size() != shape_.size()) return perm;
  // Unit axes can go anywhere: put them where the result has its own.
  const Ints moving = perm.Filter([&](int64_t a) { return source_shape[a] != 1; });
  const Ints units = Sorted(perm.Filter([&](int64_t a) { return source_shape[a] == 1; }));
  if (shape_.Filter([](Dim dim) { return dim == 1; }).size() != units.size()) return perm;
  int64_t next_moving = 0;
  int64_t next_unit = 0;
  return shape_.Map([&](Dim dim) { return dim == 1 ? units[next_unit++] : moving[next_moving++]; });
}

Value Rearrangement::Apply(Value source) const {
  if (!moves_data()) return Reshape(source, shape_);
  if (const std::optional<Ints> perm = PermOn(source.shape())) {
    return Reshape(Transpose(source, *perm), shape_);
  }
  if (const std::optional<Ints> back = Undone(source.shape()).PermOn(shape_)) {
    return Transpose(Reshape(source, shape_.Pick(*back)), Inverse(*back));
  }
  return Reshape(Transpose(Reshape(source, factors_), perm_), shape_);
}

Chain TraceBack(Value value) {
  List<const Node*> nodes;
  for (const Node* node = &value.node();
       nodes.size() < kLongestChain && (node->Is(ops::kReshape) || node->Is(ops::kTranspose));
       node = &node->operand(0).node()) {
    nodes.push_back(node);
  }
  for (; !nodes.empty(); nodes.pop_back()) {
    const Value source = nodes.back()->operand(0);
    std::optional<Rearrangement> whole = Rearrangement(source.shape());
    for (auto node = nodes.rbegin(); whole && node != nodes.rend(); ++node)
      whole = whole->Then(**node);
    if (whole) return {source, *whole, nodes};
  }
  return {value, Rearrangement(value.shape()), {}};
}

bool MovesData(const Dims& shape, const Ints& perm) {
  const Ints moving = perm.Filter([&](int64_t axis) { return shape[axis] != 1; });
  return moving != Sorted(moving);
}

double TransposeCost(const Type& type, const Ints& perm) {
  const std::optional<Rearrangement> move = Rearrangement(type.shape).ThenTranspose(perm);
  return move ? Cost(type, *move) : type.EstimatedBytes();
}

double TransposeCost(Value value, const Ints& perm) {
  if (IsWeight(value)) return 0;
  const Rearrangement before = TraceBack(value).whole;
  if (const std::optional<Rearrangement> whole = before.ThenTranspose(perm)) {
    return Cost(value.type(), *whole);
  }
  return Cost(value.type(), before) + TransposeCost(value.type(), perm);
}

}  // namespace liteconv
