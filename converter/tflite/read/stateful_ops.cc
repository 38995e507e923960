// Variables, hash tables and random numbers.
#include "converter/tflite/read/operation.h"
#include "ir/builders/lookup.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/noise.h"
#include "ir/ops/sizes.h"

namespace liteconv::tflite {
namespace {

// The reader skips these operators. Their rows only make them count as supported.
Values NothingToRead(const Operation& /*op*/) { return {}; }

Values AssignVariable(const Operation& op) {
  op.resources().Assign(op.resource(), op.Stored(1));
  return {};
}

Values FillTable(const Operation& op) {
  op.resources().Fill(op.resource(), op[1], op[2]);
  return {};
}

Value FindInTable(const Operation& op) {
  const List<Tensor>& table = op.resources().Table(op.resource());
  return LookUp(op[1], table[0], table[1], Reshape(op[2], {}));
}

Value SizeOfTable(const Operation& op) {
  return DimsVector(op.graph(), DType::kI64, {op.resources().Table(op.resource())[0].count()});
}

Ints SeedsOf(const Operation& op) {
  const auto options = op.Options<fb::RandomOptions>();
  return {options.seed, options.seed2};
}

Translation Drawing(const Op& distribution) {
  return [&](const Operation& op) {
    return Noise(distribution, op.graph(), AsSizes(op[0]), SeedsOf(op));
  };
}

Value DrawClasses(const Operation& op) {
  return Cast(Multinomial(op[0], AsSizes(op[1])[0], SeedsOf(op)), op.ResultType());
}

}  // namespace

List<OpRow> StatefulRows() {
  return {
      {Builtin::CALL_ONCE, NothingToRead, "that sets up constants"},
      {Builtin::VAR_HANDLE, NothingToRead, "not handed to a branch or a loop"},
      {Builtin::READ_VARIABLE,
       [](const Operation& op) { return op.resources().Read(op.graph(), op.resource()); }},
      {Builtin::ASSIGN_VARIABLE, AssignVariable, "not in a branch or a loop"},
      {Builtin::HASHTABLE, NothingToRead, "not handed to a branch or a loop"},
      {Builtin::HASHTABLE_IMPORT, FillTable, "of constants"},
      {Builtin::HASHTABLE_FIND, FindInTable},
      {Builtin::HASHTABLE_SIZE, SizeOfTable},
      {Builtin::RANDOM_UNIFORM, Drawing(ops::kRandomUniform)},
      {Builtin::RANDOM_STANDARD_NORMAL, Drawing(ops::kRandomNormal)},
      {Builtin::MULTINOMIAL, DrawClasses},
  };
}

}  // namespace liteconv::tflite
