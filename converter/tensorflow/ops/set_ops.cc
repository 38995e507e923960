// Ops that take the numbers along the last axis as a set.
#include "converter/tensorflow/ops/op_table.h"
#include "converter/tensorflow/ops/sparse.h"
#include "ir/builders/sorting.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/search.h"

namespace liteconv::tensorflow {
namespace {

Value InAscendingOrder(Value x) { return Extremes(x, x.dim(-1), false)[0]; }

// Whether each element of `x` is in its row of `sets`.
Value IsAmong(Value x, Value sets) {
  const Dim rows = Product(x.shape().Sub(0, x.rank() - 1));
  const Value sorted = InAscendingOrder(Reshape(sets, {rows, sets.dim(-1)}));
  const Value sought = Reshape(x, {rows, x.dim(-1)});
  return Reshape(Less(SearchSorted(sorted, sought, false), SearchSorted(sorted, sought, true)),
                 x.shape());
}

Values CombineSets(Operation& op) {
  enum Kind { kFirstOnly, kSecondOnly, kIntersection, kUnion };
  op.Ignore({"validate_indices"});
  const int64_t kind = op.Choice("set_operation", {"a-b", "b-a", "intersection", "union"});
  Require(IsInteger(op[0].dtype()) && op[0].rank() >= 2, "it takes rows of integers");
  const Value members = InAscendingOrder(kind == kUnion        ? Concat({op[0], op[1]}, -1)
                                         : kind == kSecondOnly ? op[1]
                                                               : op[0]);
  const int64_t last = members.rank() - 1;
  const Value position = Iota(op.graph(), DType::kI32, members.dim(last));
  const Value is_new = Or(Equal(position, Scalar(position, 0)),
                          NotEqual(members, Gather(members, Relu(position - 1), last)));
  if (kind == kUnion) return PackedLeft(members, is_new);
  const Value is_shared = IsAmong(members, op[kind == kSecondOnly ? 0 : 1]);
  return PackedLeft(members, And(is_new, kind == kIntersection ? is_shared : Not(is_shared)));
}

Values ListDifference(Operation& op) {
  Require(op[0].rank() == 1 && op[1].rank() == 1 && op[0].dtype() != DType::kString,
          "it takes two vectors of numbers");
  const Value places = Flatten(Where(Not(IsAmong(op[0], op[1]))));
  return {Gather(op[0], places, 0), Cast(places, op.ElementType("out_idx", DType::kI32))};
}

}  // namespace

List<OpRow> SetOps() {
  return {
      {"DenseToDenseSetOperation",
       {.outputs = {"result_indices", "result_values", "result_shape"}},
       CombineSets,
       "of integers"},
      {"ListDiff", {.outputs = {"out", "idx"}}, ListDifference, "of numbers other than NaN"},
  };
}

}  // namespace liteconv::tensorflow
