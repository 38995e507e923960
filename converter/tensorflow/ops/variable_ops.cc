// Variables. A handle stands for the value that its variable has when the node runs, and an op that
// changes a variable yields the new value. effects.cc connects the two.
#include "converter/tensorflow/ops/op_table.h"
#include "converter/tensorflow/ops/slices.h"
#include "ir/builders/scatter.h"
#include "ir/builders/slices.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/indexing.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"

namespace liteconv::tensorflow {
namespace {

Value SavedVariable(Operation& op) {
  op.Ignore({"container", "shared_name", "debug_name", "allowed_devices"});
  const Value value = Constant(op.graph(), op.SavedContent()[0]);
  Require(value.dtype() == op.ElementType("dtype"), Code::kDamagedFile, "the checkpoint holds a ",
          value.type(), " for it; does it belong to this model?");
  op.RequireShape("shape", value.shape());
  return value;
}

// A free size of the new value has to be the variable's when the model runs.
OpRow Assigning(std::string_view name, const Translation& translate, int64_t count = 1) {
  const auto assign = [=](Operation& op) {
    op.Ignore({"use_locking", "validate_shape"});
    Values values = translate(op).values;
    for (int64_t i = 0; i < count; ++i) {
      if (IsStatic(op[i].shape()) && AreCompatible(values[i].type(), op[i].type())) {
        values[i] = Reshape(values[i], op[i].shape());
      }
    }
    return values;
  };
  return {name, {.outputs = {"output_ref"}, .assigned = count}, assign};
}

Value Overwrite(Operation& op) { return op[1]; }
Value Increase(Operation& op) { return op[0] + op[1]; }
Value Decrease(Operation& op) { return op[0] - op[1]; }

Translation IntoRows(Combiner combiner, bool negates = false) {
  return [=](Operation& op) {
    const Value updates = Broadcast(negates ? -op[2] : op[2], op[1].shape() + op[0].shape().Sub(1));
    return Scatter(op[0], {op[1]}, updates, combiner);
  };
}

Translation AtTuples(Combiner combiner, bool negates = false) {
  return [=](Operation& op) {
    op.Choice("bad_indices_policy", {"", "DEFAULT", "ERROR"});
    const Value tuples = op[1].rank() == 1 ? Unsqueeze(op[1], {1}) : op[1];
    return ScatterTuples(op[0], tuples, negates ? -op[2] : op[2], combiner);
  };
}

Value AssignSlice(Operation& op) { return WithSlice(op[0], SliceEntriesOf(op), op[4]); }

// The variable, its velocity, the rate, the gradient and the momentum.
Values MomentumStep(Operation& op) {
  const Value step = op[2] * op[3];
  const Value velocity = op[1] * op[4] - step;
  return {op[0] + (op.Flag("use_nesterov") ? velocity * op[4] - step : velocity), velocity};
}

// The variable, its two moments, the powers of both decays, the rate, the decays, an epsilon and
// the gradient.
Values AdamStep(Operation& op) {
  const Value gradient = op[9];
  const Value mean = op[1] + (gradient - op[1]) * (1 - op[6]);
  const Value square = op[2] + (gradient * gradient - op[2]) * (1 - op[7]);
  const Value rate = op[5] * Sqrt(1 - op[4]) / (1 - op[3]);
  const Value direction = op.Flag("use_nesterov") ? mean * op[6] + gradient * (1 - op[6]) : mean;
  return {op[0] - direction * rate / (Sqrt(square) + op[8]), mean, square};
}

Value ShapeOfVariable(Operation& op) {
  return DimsVector(op.graph(), op.ElementType("out_type", DType::kI32), op[0].shape());
}

}  // namespace

List<OpRow> VariableOps() {
  using enum Combiner;
  return {
      {"VarHandleOp", SavedVariable, "in a SavedModel; it keeps its shape"},
      {"VariableV2", SavedVariable, "in a SavedModel; it keeps its shape"},
      {"ReadVariableOp", [](Operation& op) { return op[0]; }},
      {"VariableShape", ShapeOfVariable},
      {"ResourceGatherNd", [](Operation& op) { return GatherNd(op[0], op[1]); }},
      Assigning("AssignVariableOp", Overwrite),
      Assigning("AssignAddVariableOp", Increase),
      Assigning("AssignSubVariableOp", Decrease),
      Assigning("Assign", Overwrite),
      Assigning("AssignAdd", Increase),
      Assigning("AssignSub", Decrease),
      Assigning("ResourceScatterUpdate", IntoRows(kReplace)),
      Assigning("ResourceScatterAdd", IntoRows(kAdd)),
      Assigning("ResourceScatterSub", IntoRows(kAdd, true)),
      Assigning("ResourceScatterMul", IntoRows(kMul)),
      Assigning("ResourceScatterMax", IntoRows(kMax)),
      Assigning("ResourceScatterMin", IntoRows(kMin)),
      Assigning("ScatterUpdate", IntoRows(kReplace)),
      Assigning("ScatterAdd", IntoRows(kAdd)),
      Assigning("ScatterSub", IntoRows(kAdd, true)),
      Assigning("ResourceScatterNdUpdate", AtTuples(kReplace)),
      Assigning("ResourceScatterNdAdd", AtTuples(kAdd)),
      Assigning("ResourceScatterNdSub", AtTuples(kAdd, true)),
      Assigning("ResourceScatterNdMax", AtTuples(kMax)),
      Assigning("ResourceScatterNdMin", AtTuples(kMin)),
      Assigning("ResourceStridedSliceAssign", AssignSlice),
      Assigning("StridedSliceAssign", AssignSlice),
      Assigning("ResourceApplyGradientDescent",
                [](Operation& op) { return op[0] - op[1] * op[2]; }),
      Assigning("ResourceApplyKerasMomentum", MomentumStep, 2),
      Assigning("ResourceApplyAdam", AdamStep, 3),
  };
}

}  // namespace liteconv::tensorflow
