// Tables that never change. A table's node yields its keys and its values, and effects.cc hands
// both to the ops that read it.
#include "converter/tensorflow/ops/op_table.h"
#include "ir/builders/lookup.h"
#include "ir/ops/leaves.h"

namespace liteconv::tensorflow {
namespace {

Values TableContent(Operation& op) {
  op.Ignore({"container", "shared_name", "use_node_name_sharing", "key_dtype", "value_dtype"});
  return op.SavedContent().Map([&](const Tensor& each) { return Constant(op.graph(), each); });
}

Value FindKeys(Operation& op) {
  Require(op.operands().size() == 4, "it is not known which table it reads");
  return LookUp(op[2], RequireConstant(op[0], "keys"), RequireConstant(op[1], "values"), op[3]);
}

Value CountKeys(Operation& op) { return DimScalar(op.graph(), DType::kI64, op[0].dim(0)); }

}  // namespace

List<OpRow> TableOps() {
  return {
      {"HashTableV2",
       {.outputs = {"table_handle"}},
       TableContent,
       "filled from constants or a text file as the model loads"},
      {"LookupTableFindV2", FindKeys},
      {"LookupTableSizeV2", CountKeys},
  };
}

}  // namespace liteconv::tensorflow
