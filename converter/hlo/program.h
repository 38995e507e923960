// A module's computations, with every id resolved to a position.
#pragma once

#include <map>

#include "converter/hlo/protos.h"

namespace liteconv::hlo {

struct Computation {
  struct Step {
    const proto::HloInstructionProto* def;
    // Earlier steps.
    Ints operands;
  };

  List<Step> steps;
  // The step of each parameter, by its number.
  Ints parameters;
  int64_t root = 0;

  const proto::HloInstructionProto& def(int64_t step) const { return *steps[step].def; }
};

class Program {
 public:
  Program(const ProtoFile& file, const proto::HloModuleProto& module);

  const ProtoFile& file() const { return file_; }
  const Computation& entry() const { return Find(entry_id_); }
  const Computation& Find(int64_t id) const;

 private:
  const ProtoFile& file_;
  int64_t entry_id_;
  std::map<int64_t, Computation> computations_;
};

// A small scalar computation as one expression of its parameters a, b, c, ..., such as
// "select(GT(a,b),a,b)". Empty if it is too long to be any that liteconv knows.
std::string Formula(const Computation& computation, const ProtoFile& file);

}  // namespace liteconv::hlo
