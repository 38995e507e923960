// Any chain of reshapes and transposes that one transpose can do, in a normal form.
#pragma once

#include <optional>

#include "ir/graph.h"

namespace liteconv {

// Views the source as `factors`, transposes those by `perm`, and views the result as `shape`.
class Rearrangement {
 public:
  // Leaves a tensor of this shape as it is.
  explicit Rearrangement(const Dims& shape);

  Rearrangement ThenReshape(const Dims& shape) const;
  // Empty if a reshape has mixed axes that the transpose would part.
  std::optional<Rearrangement> ThenTranspose(const Ints& perm) const;
  // For a reshape or transpose node.
  std::optional<Rearrangement> Then(const Node& node) const;

  // The fewest axes that express it: none is 1, and no two stay neighbours.
  const Dims& factors() const { return factors_; }
  const Ints& perm() const { return perm_; }
  bool moves_data() const { return perm_.size() > 1; }

  // With as few reshapes as it takes.
  Value Apply(Value source) const;
  // The rearrangement that puts the elements back, giving `source_shape`.
  Rearrangement Undone(const Dims& source_shape) const;

 private:
  std::optional<List<Ints>> SplitInto(const Dims& shape);
  std::optional<Ints> PermOn(const Dims& source_shape) const;
  void Coalesce();

  Dims factors_;
  Ints perm_;
  Dims shape_;
};

// A value as a rearrangement of the furthest value that reshapes and transposes lead back to.
struct Chain {
  Value source;
  Rearrangement whole;
  // From the value backwards.
  List<const Node*> nodes;
};
Chain TraceBack(Value value);

bool MovesData(const Dims& shape, const Ints& perm);
// The bytes that a transpose moves; a few more if it breaks up rows.
double TransposeCost(const Type& type, const Ints& perm);
// The same for getting `value` transposed, together with the transposes that produce it.
double TransposeCost(Value value, const Ints& perm);

}  // namespace liteconv
