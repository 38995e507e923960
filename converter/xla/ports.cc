#include "converter/xla/ports.h"

#include <algorithm>
#include <set>

#include "ir/base/limits.h"
#include "ir/types/axes.h"

namespace liteconv::xla {
namespace {

int64_t LeafCount(const Computation& entry, int64_t position) {
  return entry[position].shape.leaves.size();
}

bool AreDistinct(const List<std::string>& names) {
  return std::ssize(std::set(names.begin(), names.end())) == names.size();
}

}  // namespace

List<std::string> NamesOf(const List<Port>& ports) {
  return ports.Map([](const Port& port) { return port.name; });
}

List<Port> InputsOf(const Program& program) {
  const Computation& entry = program.entry();
  List<Port> ports;
  for (const Parameter& parameter : entry.parameters) {
    for (const int64_t leaf : Range(LeafCount(entry, parameter.position))) {
      ports.push_back({parameter.name.empty() ? Cat("arg", ports.size()) : parameter.name,
                       parameter.position, leaf});
    }
  }
  if (AreDistinct(NamesOf(ports))) return ports;
  for (int64_t i = 0; i < ports.size(); ++i) ports[i].name = Cat("arg", i);
  return ports;
}

// Looks into a tuple at the root, so that an output that is left out is not translated.
List<Port> OutputsOf(const Program& program) {
  const Computation& entry = program.entry();
  const bool is_tuple = entry[entry.root].opcode == "tuple";
  List<Port> ports;
  for (const int64_t position : is_tuple ? entry[entry.root].operands : Ints{entry.root}) {
    for (const int64_t leaf : Range(LeafCount(entry, position))) {
      ports.push_back({Cat("output_", ports.size()), position, leaf});
      Require(ports.size() <= limits::kNodes, Code::kOverLimit, "the module has too many results");
    }
  }
  const List<std::string>& names = program.result_names;
  if (names.size() != ports.size() || !AreDistinct(names)) return ports;
  for (int64_t i = 0; i < ports.size(); ++i) ports[i].name = names[i];
  return ports;
}

List<Port> Choose(const Computation& entry, List<Port> own, const List<std::string>& names,
                  Option option) {
  if (names.empty()) return own;
  const std::string listed = Join(NamesOf(own).Map(Quote), ", ");
  for (int64_t position = 0; position < entry.instructions.size(); ++position) {
    if (LeafCount(entry, position) == 1) own.push_back({entry[position].name, position, 0});
  }
  const List<std::string> known = NamesOf(own);
  return names.Map([&](const std::string& name) {
    Require(std::count(names.begin(), names.end(), name) == 1, Code::kOptionMismatch, option,
            " repeats ", Quote(name));
    if (!known.Contains(name)) {
      Refuse(Code::kOptionMismatch, option, " names ", Quote(name), ", which is neither one of ",
             listed, " nor an array in the entry computation", Suggestion(name, known));
    }
    return own[known.IndexOf(name)];
  });
}

}  // namespace liteconv::xla
