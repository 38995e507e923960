// An instruction as its translation sees it: its fields, and its imported operands.
#pragma once

#include "converter/hlo/walker.h"

namespace liteconv::hlo {

class Instruction {
 public:
  Instruction(Walker& walker, const Computation& computation, int64_t step,
              const List<Values>& operands)
      : walker_(walker), computation_(computation), step_(step), operands_(operands) {}

  Walker& walker() const { return walker_; }
  Graph& graph() const { return walker_.graph(); }
  const ProtoFile& file() const { return walker_.program().file(); }

  const proto::HloInstructionProto& def() const { return computation_.def(step_); }
  Ints dimensions() const { return Ints::From(def().dimensions()); }
  // What it declares its result, or the first of them, to be.
  Type type() const { return ToPartType(*Leaves(def().shape())[0]); }
  int64_t callee_count() const { return def().called_computation_ids_size(); }
  const Computation& callee(int64_t index) const;
  // The one computation that it calls.
  const Computation& callee() const;

  // The leaves of each operand.
  const List<Values>& operands() const { return operands_; }
  const proto::ShapeProto& operand_shape(int64_t index) const;
  // An operand that is an array.
  Value operator[](int64_t index) const;
  // The leaves of all operands.
  Values leaves() const;

 private:
  Walker& walker_;
  const Computation& computation_;
  int64_t step_;
  const List<Values>& operands_;
};

}  // namespace liteconv::hlo
