#include "converter/hlo/program.h"

#include <cmath>

#include "absl/container/flat_hash_map.h"

namespace liteconv::hlo {
namespace {

// A new id has its computation's id in the upper half, which references may leave out.
uint32_t LocalId(int64_t id) { return static_cast<uint32_t>(id); }

Computation Resolve(const proto::HloComputationProto& source) {
  Computation computation;
  absl::flat_hash_map<uint32_t, int64_t> positions;
  const auto position = [&](int64_t id) {
    const auto found = positions.find(LocalId(id));
    Require(found != positions.end(), "the id ", id, " is used before it is defined");
    return found->second;
  };
  std::map<int64_t, int64_t> parameters;
  for (const proto::HloInstructionProto& def : source.instructions()) {
    const int64_t step = computation.steps.size();
    computation.steps.push_back({&def, Ints::From(def.operand_ids()).Map(position)});
    Require(positions.emplace(LocalId(def.id()), step).second, "the id ", def.id(), " repeats");
    if (def.opcode() != "parameter") continue;
    Require(parameters.emplace(def.parameter_number(), step).second, "a parameter repeats");
  }
  for (const auto& [number, step] : parameters) {
    Require(number == computation.parameters.size(), "a parameter is missing");
    computation.parameters.push_back(step);
  }
  computation.root = position(source.root_id());
  return computation;
}

std::string ConstantText(const proto::LiteralProto& literal, const ProtoFile& file) {
  const double value = ToTensors(literal, file)[0].Head(1).values<double>()[0];
  return std::isnan(value) ? "nan" : Cat(value);
}

}  // namespace

Program::Program(const ProtoFile& file, const proto::HloModuleProto& module)
    : file_(file), entry_id_(module.entry_computation_id()) {
  for (const proto::HloComputationProto& source : module.computations()) {
    InContext([&] { return Cat("the computation ", Quote(source.name()), " is damaged"); },
              [&] {
                Require(computations_.emplace(source.id(), Resolve(source)).second,
                        "another has the same id");
              });
  }
}

const Computation& Program::Find(int64_t id) const {
  const auto found = computations_.find(id);
  Require(found != computations_.end(), "the module lacks the computation with id ", id,
          "; is the file truncated?");
  return found->second;
}

std::string Formula(const Computation& computation, const ProtoFile& file) {
  constexpr int64_t kMostSteps = 256;
  constexpr int64_t kMostParameters = 26;
  constexpr size_t kLongest = 4000;
  if (computation.steps.size() > kMostSteps || computation.parameters.size() > kMostParameters) {
    return "";
  }
  List<std::string> texts;
  for (const auto& [def, operands] : computation.steps) {
    if (operands.size() > kMostSteps) return "";
    if (def->opcode() == "parameter") {
      texts.emplace_back(1, static_cast<char>('a' + def->parameter_number()));
    } else if (def->opcode() == "constant") {
      texts.push_back(ConstantText(def->literal(), file));
    } else {
      const bool compares = def->opcode() == "compare";
      texts.push_back(Cat(compares ? def->comparison_direction() : def->opcode(), '(',
                          Join(texts.Pick(operands), ","), ')'));
    }
    if (texts.back().size() > kLongest) return "";
  }
  return texts[computation.root];
}

}  // namespace liteconv::hlo
