#include "converter/xla/stablehlo/wrapper.h"

#include <algorithm>

#include "absl/strings/match.h"

namespace liteconv::xla::stablehlo {
namespace {

// The size name of the argument that says which platform runs the module.
constexpr std::string_view kPlatformIndex = "_platform_index";

// Appends a copy whose operands are at their new `places`, and returns its position. An element of
// a tuple that is in plain sight is that element, so that one result can be left out.
int64_t Append(Instruction instruction, const Ints& places, Computation& merged) {
  instruction.operands = places.Pick(instruction.operands);
  const int64_t* index = instruction.Find<int64_t>("index");
  if (instruction.opcode == "get-tuple-element" && index != nullptr) {
    const Instruction& tuple = merged[instruction.operands[0]];
    if (tuple.opcode == "tuple") return tuple.operands[*index];
  }
  merged.instructions.push_back(std::move(instruction));
  return merged.instructions.size() - 1;
}

}  // namespace

void InlineWrappedMain(Program& program, int64_t wrapped_id) {
  const Computation& wrapper = program.entry();
  const Computation& wrapped = program.Find(wrapped_id);
  const auto is_the_call = [&](const Instruction& each) {
    return each.opcode == "call" && each.callees == Ints{wrapped_id};
  };
  if (std::ranges::count_if(wrapper.instructions, is_the_call) != 1) return;
  Computation merged;
  Ints places;
  std::map<int64_t, std::string> names;
  for (const Instruction& instruction : wrapper.instructions) {
    if (!is_the_call(instruction)) {
      places.push_back(Append(instruction, places, merged));
      continue;
    }
    // A function's parameters are its first instructions.
    Ints inner_places = places.Pick(instruction.operands);
    Require(inner_places.size() == wrapped.parameters.size(),
            "a call has the wrong number of arguments");
    for (const Parameter& parameter : wrapped.parameters) {
      const int64_t place = inner_places[parameter.position];
      names[place] = parameter.name;
      if (!parameter.size_name.empty()) program.named_sizes[parameter.size_name] = place;
    }
    while (inner_places.size() < wrapped.instructions.size()) {
      inner_places.push_back(Append(wrapped[inner_places.size()], inner_places, merged));
    }
    places.push_back(inner_places[wrapped.root]);
  }
  merged.parameters = wrapper.parameters;
  for (Parameter& parameter : merged.parameters) {
    if (!names.contains(parameter.position)) continue;
    merged.instructions[parameter.position].source_name = parameter.name =
        names[parameter.position];
  }
  merged.root = places[wrapper.root];
  program.computations[program.entry_id] = std::move(merged);
}

void ChoosePlatform(Computation& entry, const List<std::string>& platforms) {
  if (entry.parameters.empty() ||
      (entry.parameters[0].size_name != kPlatformIndex && platforms.size() < 2))
    return;
  Require(
      !platforms.empty(), "the module is for several platforms, and does not say which they are",
      Advice("convert the whole file that serialize() writes, or export with platforms=['cpu']"));
  const auto cpu = std::ranges::find_if(
      platforms, [](const std::string& name) { return absl::EqualsIgnoreCase(name, "cpu"); });
  const int64_t index = cpu == platforms.end() ? 0 : cpu - platforms.begin();
  Instruction& argument = entry.instructions[entry.parameters[0].position];
  const ArrayType type = argument.shape.leaves[0];
  const Tensor chosen = Tensor::Of(ToType(type).dtype, {}, Ints{index});
  argument.opcode = "constant";
  argument.attributes = {{"value", List<Literal>{{type, [chosen] { return chosen.bytes(); }}}}};
  entry.parameters = entry.parameters.Sub(1);
}

}  // namespace liteconv::xla::stablehlo
