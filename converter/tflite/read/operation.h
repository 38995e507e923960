// One operator of the file, as its translation sees it, and the table of translations.
#pragma once

#include <functional>

#include "converter/source/op_table.h"
#include "converter/tflite/read/resources.h"
#include "converter/tflite/read/tensor_values.h"

namespace liteconv::tflite {

// Builds in `graph` what the file's subgraph `index` computes of `arguments`.
using SubgraphBuilder = std::function<Values(Graph& graph, int64_t index, const Values& arguments)>;

class Operation {
 public:
  Operation(const ModelFile& file, const fb::SubGraph& subgraph, const fb::Operator& op,
            TensorValues& values, Resources& resources, SubgraphBuilder subgraphs)
      : file_(file),
        subgraph_(subgraph),
        op_(op),
        values_(values),
        resources_(resources),
        subgraphs_(std::move(subgraphs)),
        inputs_(Numbers(op.inputs())),
        outputs_(Numbers(op.outputs())) {}

  const ModelFile& file() const { return file_; }
  Graph& graph() const { return values_.graph(); }
  const SubgraphBuilder& subgraphs() const { return subgraphs_; }
  Resources& resources() const { return resources_; }
  // The variable or the table that the first operand stands for.
  std::string resource() const { return ResourceAt(file_, subgraph_, TensorAt(0)); }
  const flatbuffers::Vector<uint8_t>* custom_options() const { return op_.custom_options(); }

  // Quantized operands come as floats.
  Value operator[](int64_t index) const { return values_.Real(TensorAt(index)); }
  Values operands() const;
  // No value if it is left out.
  Value Optional(int64_t index) const;
  Value Stored(int64_t index) const { return values_.Stored(TensorAt(index)); }
  Values StoredOperands() const;
  const fb::Tensor& DeclaredOperand(int64_t index) const { return values_.tensor(TensorAt(index)); }

  // For operands that become attributes. `role` names the operand in a refusal.
  Dims DimsAt(int64_t index, std::string_view role) const;
  Ints IntsAt(int64_t index, std::string_view role) const { return Sizes(DimsAt(index, role)); }
  Dim DimAt(int64_t index, std::string_view role) const;
  int64_t IntAt(int64_t index, std::string_view role) const { return DimAt(index, role).size(); }

  int64_t result_count() const { return outputs_.size(); }
  const fb::Tensor& DeclaredResult(int64_t index = 0) const {
    return values_.tensor(outputs_[index]);
  }
  DType ResultType(int64_t index = 0) const { return ElementType(DeclaredResult(index)); }

  // The defaults if the operator has none of this kind, as in the runtime.
  template <typename Table>
  typename Table::NativeTableType Options() const {
    typename Table::NativeTableType options;
    if (op_.builtin_options_type() == fb::BuiltinOptionsTraits<Table>::enum_value &&
        op_.builtin_options() != nullptr) {
      static_cast<const Table*>(op_.builtin_options())->UnPackTo(&options);
    }
    return options;
  }
  // For the newer builtins, whose options have no defaults.
  template <typename Table>
  const Table& RequiredOptions() const {
    const Table* options = op_.builtin_options_2_as<Table>();
    Require(options != nullptr, Code::kDamagedFile, "it lacks its options");
    return *options;
  }

 private:
  int64_t TensorAt(int64_t index) const;

  const ModelFile& file_;
  const fb::SubGraph& subgraph_;
  const fb::Operator& op_;
  TensorValues& values_;
  Resources& resources_;
  SubgraphBuilder subgraphs_;
  Ints inputs_, outputs_;
};

// A row that takes its name from the builtin's code.
struct OpRow : TranslationRow<Results(const Operation&)> {
  using TranslationRow::TranslationRow;
  OpRow(Builtin code, Translation translate, std::string_view limits = "")
      : TranslationRow(fb::EnumNameBuiltinOperator(code), std::move(translate), limits) {}
};
using Translation = OpRow::Translation;

List<OpRow> ArithmeticRows();
List<OpRow> LayerRows();
List<OpRow> MovementRows();
List<OpRow> SearchRows();
List<OpRow> ControlFlowRows();
List<OpRow> LstmRows();
List<OpRow> StatefulRows();
List<OpRow> StableHloRows();

const TranslationTable<OpRow>& OpTable();

Value Activate(Value x, fb::ActivationFunctionType activation);

}  // namespace liteconv::tflite
