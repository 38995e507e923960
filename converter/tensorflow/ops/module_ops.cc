// The op in which jax2tf, Orbax and Keras on JAX keep a StableHLO module.
#include "converter/tensorflow/ops/op_table.h"
#include "converter/xla/import.h"
#include "converter/xla/stablehlo/decode.h"

namespace liteconv::tensorflow {
namespace {

// The module declares its own types, and a call to one of `function_list` is refused there.
Values CallModule(Operation& op) {
  op.Ignore({"Tin", "Sout", "function_list", "disabled_checks", "use_shardy_partitioner"});
  xla::stablehlo::RequireCallingConvention(op.Int("version"));
  Require(op.TextList("dim_args_spec").empty() && !op.Flag("has_token_input_output"),
          "a module that takes sizes or tokens as arguments is not supported");
  const Bytes bytecode = Bytes::Own(std::string(op.Text("module")));
  return xla::Call(xla::stablehlo::DecodeModule(bytecode, op.TextList("platforms")), op.graph(),
                   op.operands());
}

}  // namespace

List<OpRow> ModuleOps() {
  return {{"XlaCallModule", CallModule, "inlined, if its StableHLO is supported"}};
}

}  // namespace liteconv::tensorflow
