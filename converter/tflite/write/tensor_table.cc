#include "converter/tflite/write/tensor_table.h"

#include "converter/tflite/write/initial_sizes.h"
#include "ir/ops/stored.h"
#include "ir/types/quantization.h"
#include "passes/kernels/platform.h"

namespace liteconv::tflite {
namespace {

bool HasBlocks(const Type& type) {
  return type.is_quantized() && type.quantization->granularity == Granularity::kBlock;
}

std::unique_ptr<fb::QuantizationParametersT> ParametersOf(const Type& type) {
  RequireWritable(type);
  if (!type.is_quantized() || HasBlocks(type)) return nullptr;
  const Quantization& quantization = *type.quantization;
  auto parameters = std::make_unique<fb::QuantizationParametersT>();
  parameters->scale.assign(quantization.scales.begin(), quantization.scales.end());
  parameters->zero_point.assign(quantization.zero_points.begin(), quantization.zero_points.end());
  // The format wants a zero point for each scale, even if all are the same.
  parameters->zero_point.resize(quantization.scales.size(), quantization.zero_points[0]);
  parameters->quantized_dimension = Narrow(quantization.axis);
  return parameters;
}

}  // namespace

void RequireWritable(const Type& type) {
  if (!type.is_quantized()) return;
  const Quantization& quantization = *type.quantization;
  if (!HasBlocks(type)) {
    return Require(BitWidth(quantization.storage) >= 8, Code::kNoKernel, "a tensor of type ", type,
                   " cannot be written, since 4-bit tensors need a scale for each block");
  }
  Require(quantization.storage == StorageType::kI4 && type.rank() == 2 && quantization.axis == 1 &&
              quantization.block_size % kBlockUnit == 0 && quantization.zero_points.AllAre(0),
          Code::kNoKernel, "a tensor of type ", type,
          " cannot be written, since blocks have to be multiples of 32 of i4, along the rows of a "
          "matrix");
}

TensorTable::TensorTable(const Graph& graph, const Values& passed_sizes, const List<Node*>& inside,
                         fb::SubGraphT& subgraph, Buffers& buffers)
    : subgraph_(subgraph), buffers_(buffers) {
  const InitialSizes initial(graph);
  for (Node* input : graph.inputs()) {
    if (inside.Contains(input)) continue;
    subgraph.inputs.push_back(Add(input->result(), input->name()));
    subgraph.tensors.back()->shape =
        input->shape().Map([&](Dim dim) { return Narrow(initial.Of(dim)); });
  }
  for (const Value size : passed_sizes) subgraph.inputs.push_back(Add(size, ""));
  for (Node* output : graph.outputs()) {
    if (!inside.Contains(output))
      subgraph.outputs.push_back(Add(output->operand(0), output->name()));
  }
}

std::vector<int32_t> TensorTable::IndicesOf(const Values& values, bool are_computed) {
  return values.Map([&](Value value) {
    if (!value) return -1;
    if (const auto known = indices_.find(value); known != indices_.end()) return known->second;
    const Tensor* data =
        (value.DefinedBy(ops::kStored) ? value.node().operand(0) : value).constant();
    const bool is_stored = !are_computed && data != nullptr;
    const int32_t index = Add(value, is_stored ? "" : UniqueName(value.node().name()));
    if (is_stored && HasBlocks(value.type())) {
      StoreInBlocks(*subgraph_.tensors.back(), value.type(), *data);
    } else if (is_stored) {
      subgraph_.tensors.back()->buffer = buffers_.Add(*data);
    }
    return index;
  });
}

int32_t TensorTable::AddHandle(const std::string& name, const std::vector<int32_t>& shape) {
  fb::TensorT& tensor = AddTo(subgraph_.tensors);
  tensor.name = UniqueName(name + "/handle");
  tensor.type = fb::TensorType::RESOURCE;
  tensor.shape = shape;
  tensor.has_rank = true;
  name_counts_.try_emplace(tensor.name, 1);
  return Narrow(std::ssize(subgraph_.tensors) - 1);
}

int32_t TensorTable::AddTwin(int32_t index) {
  fb::TensorT twin = *subgraph_.tensors[index];
  twin.name = UniqueName(twin.name);
  name_counts_.try_emplace(twin.name, 1);
  AddTo(subgraph_.tensors) = std::move(twin);
  return Narrow(std::ssize(subgraph_.tensors) - 1);
}

int32_t TensorTable::Add(Value value, const std::string& name) {
  fb::TensorT& tensor = AddTo(subgraph_.tensors);
  tensor.name = name;
  tensor.type = ToTensorType(StoredType(value));
  tensor.quantization = ParametersOf(value.type());
  tensor.has_rank = true;
  const auto sizes = [&](int32_t dynamic) {
    return value.shape().Map(
        [&](Dim dim) { return dim.is_static() ? Narrow(dim.size()) : dynamic; });
  };
  tensor.shape = sizes(1);
  if (!IsStatic(value.shape())) tensor.shape_signature = sizes(-1);
  name_counts_.try_emplace(name, 1);
  return indices_[value] = Narrow(std::ssize(subgraph_.tensors) - 1);
}

// The scales are a tensor of their own, which no operator reads.
void TensorTable::StoreInBlocks(fb::TensorT& tensor, const Type& type, const Tensor& levels) {
  tensor.type = fb::TensorType::INT4;
  tensor.buffer = buffers_.AddNibbles(levels);
  tensor.quantization = std::make_unique<fb::QuantizationParametersT>();
  tensor.quantization->details.Set(
      fb::BlockwiseQuantizationT{.scales = Narrow(std::ssize(subgraph_.tensors)),
                                 .zero_points = -1,
                                 .block_size = Narrow(type.quantization->block_size)});
  fb::TensorT& scales = AddTo(subgraph_.tensors);
  scales.type = fb::TensorType::FLOAT16;
  scales.shape = type.quantization->ParameterSizes(type.shape).Map(Narrow);
  scales.has_rank = true;
  scales.buffer = buffers_.AddBlockScales(type.quantization);
}

std::string TensorTable::UniqueName(const std::string& name) {
  std::string unique = name;
  while (name_counts_.contains(unique)) unique = Cat(unique, '#', ++name_counts_[unique]);
  return unique;
}

}  // namespace liteconv::tflite
