// The list of ops that `liteconv ops` prints for StableHLO.
#include "converter/xla/import.h"
#include "converter/xla/stablehlo/decode.h"
#include "converter/xla/stablehlo/op_versions.h"

namespace liteconv::xla::stablehlo {

List<SupportedOp> SupportedOps() {
  List<SupportedOp> ops;
  for (const OpVersion& row : OpVersions()) {
    if (!ops.empty() && ops.back().name == row.name) ops.pop_back();
    List<std::string> notes = {row.version > 1 ? Cat("up to version ", row.version) : "",
                               std::string(LimitsOf(row.opcode))};
    if (row.name == "composite")
      notes.emplace_back("inlined, unless it is a function of CHLO that has an instruction");
    if (row.name == "custom_call")
      notes.emplace_back("those that JAX writes for shapes, sharding, top-k and functions of CHLO");
    ops.push_back(
        {std::string(row.name),
         Join(notes.Filter([](const std::string& note) { return !note.empty(); }), "; ")});
  }
  return ops;
}

}  // namespace liteconv::xla::stablehlo
