#include "converter/tflite/write/writer.h"

#include <cstring>

#include "absl/container/flat_hash_map.h"
#include "converter/support/zip.h"
#include "converter/tflite/metadata_names.h"
#include "converter/tflite/platform_check.h"
#include "converter/tflite/select/select.h"
#include "converter/tflite/uses.h"
#include "converter/tflite/write/buffers.h"
#include "converter/tflite/write/half_layers.h"
#include "converter/tflite/write/initial_sizes.h"
#include "converter/tflite/write/shared_scales.h"
#include "ir/ops/stored.h"
#include "ir/types/axes.h"
#include "passes/kernels/cpu_tail.h"
#include "passes/kernels/versions.h"

namespace liteconv::tflite {
namespace {

constexpr uint32_t kFormatVersion = 3;
// What the one-byte op code of old runtimes says for the codes that it cannot hold.
constexpr int kGreaterOpCode = 127;
constexpr size_t kVersionBytes = 16;
// The first that finds a buffer by its offset in the file.
constexpr Release kOffsetBuffersRelease = {2, 14};

template <typename T>
T& AddTo(std::vector<std::unique_ptr<T>>& tables) {
  return *tables.emplace_back(std::make_unique<T>());
}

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

// One subgraph's tensors, made as kernels first mention them.
class TensorTable {
 public:
  TensorTable(const Graph& graph, const Values& passed_sizes, fb::SubGraphT& subgraph,
              Buffers& buffers)
      : subgraph_(subgraph), buffers_(buffers) {
    const InitialSizes initial(graph);
    for (const Node* input : graph.inputs()) {
      subgraph.inputs.push_back(Add(input->result(), input->name()));
      subgraph.tensors.back()->shape =
          input->shape().Map([&](Dim dim) { return Narrow(initial.Of(dim)); });
    }
    for (const Value size : passed_sizes) subgraph.inputs.push_back(Add(size, ""));
    for (const Node* output : graph.outputs()) {
      subgraph.outputs.push_back(Add(output->operand(0), output->name()));
    }
  }

  std::vector<int32_t> IndicesOf(const Values& values, bool are_computed) {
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

 private:
  int32_t Add(Value value, const std::string& name) {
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
  void StoreInBlocks(fb::TensorT& tensor, const Type& type, const Tensor& levels) {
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

  std::string UniqueName(const std::string& name) {
    const auto known = name_counts_.find(name);
    return known == name_counts_.end() ? name : UniqueName(Cat(name, '#', ++known->second));
  }

  fb::SubGraphT& subgraph_;
  Buffers& buffers_;
  absl::flat_hash_map<Value, int32_t> indices_;
  absl::flat_hash_map<std::string, int64_t> name_counts_;
};

// The attached files, as an archive that starts at `offset`.
std::string AttachedFiles(const Metadata& metadata, int64_t offset) {
  if (metadata.archive.size() == 0) return "";
  std::string archive = InContext([] { return "the files attached to the model"; },
                                  [&] { return ZipReader(metadata.archive).MovedTo(offset); });
  Require(offset + archive.size() <= UINT32_MAX, "a model of this size cannot have attached files");
  return archive;
}

class ModelWriter {
 public:
  explicit ModelWriter(const Platform& platform) : platform_(platform) {}

  // The signatures' graphs come first, in their order.
  void AddSubgraphs(const Model& model) {
    for (const auto& graph : model.graphs) planned_.push_back({graph.get()});
    // Each may plan more.
    while (std::ssize(model_.subgraphs) < planned_.size()) {
      AddSubgraph(Planned(planned_[std::ssize(model_.subgraphs)]));
    }
    for (int64_t i = 0; platform_.target == Target::kCpu && i < model.graphs.size(); ++i) {
      if (!HasGrowingCache(*model.graphs[i])) continue;
      IsolateHalfLayers(model_, i, [&] { return AlwaysTakenBranch(*model_.subgraphs[i]); });
    }
    for (const auto& subgraph : model_.subgraphs) {
      for (const auto& op : subgraph->operators) {
        ++written_.ops[fb::EnumNameBuiltinOperator(
            model_.operator_codes[op->opcode_index]->builtin_code)];
      }
    }
  }

  void AddSignature(const Signature& signature) {
    fb::SignatureDefT& definition = AddTo(model_.signature_defs);
    definition.signature_key = signature.key;
    definition.subgraph_index = signature.graph;
    const fb::SubGraphT& subgraph = *model_.subgraphs[signature.graph];
    const auto name = [&](const std::vector<int32_t>& indices, auto& maps) {
      for (const int32_t index : indices) {
        AddTo(maps) = {.name = subgraph.tensors[index]->name,
                       .tensor_index = static_cast<uint32_t>(index)};
      }
    };
    name(subgraph.inputs, definition.inputs);
    name(subgraph.outputs, definition.outputs);
  }

  Written Write(Output& output, const Metadata& metadata) {
    // The tables themselves may tip a model that is just below the limit over it.
    constexpr int64_t kRoomForTables = 64 << 20;
    if (buffers_.Place(kRoomForTables).back() >= INT32_MAX)
      NeedRelease(kOffsetBuffersRelease, "a model above 2 GB");
    written_.min_runtime_version = ToString(release_);
    std::string version = written_.min_runtime_version;
    version.resize(kVersionBytes);
    AddMetadata({std::string(kMinRuntimeVersion), Bytes::Own(version)});
    for (const MetadataEntry& entry : metadata.entries) AddMetadata(entry);
    model_.version = kFormatVersion;
    model_.description = "liteconv";
    shared_scales_.Drop(model_);

    std::string tables = Serialize(true);
    if (buffers_.Place(std::ssize(tables)).back() >= INT32_MAX) tables = Serialize(false);
    const auto read = [&](uint32_t index) { return buffers_.Beginning(index); };
    const auto [violations, notes] = CheckTables(*fb::GetModel(tables.data()), read, platform_);
    written_.notes = notes;
    Require(violations.empty(), Code::kPlatformLimit, JoinMessages(violations, "; "));
    const int64_t end = buffers_.Place(std::ssize(tables)).back();
    const std::string attached = AttachedFiles(metadata, end);
    written_.bytes = end + std::ssize(attached);
    output.Start(written_.bytes);
    output.Write(0, tables);
    buffers_.Write(output, std::ssize(tables));
    output.Write(end, attached);
    output.Commit();
    return written_;
  }

 private:
  struct Planned {
    Graph* graph;
    std::optional<Dims> passed_sizes;
    // A loop's body also hands on the inputs that it does not change.
    bool is_body = false;
  };

  void NeedRelease(const Release& release, std::string_view what) {
    Require(platform_.runtime.value_or(release) >= release, Code::kPlatformLimit, what,
            " needs runtime ", release, ", not ", platform_.runtime.value_or(release));
    release_ = std::max(release_, release);
  }

  void AddSubgraph(const Planned& planned) {
    Graph& graph = *planned.graph;
    auto [kernels, passed_sizes] = SelectKernels(graph, platform_, planned.passed_sizes);
    fb::SubGraphT& subgraph = AddTo(model_.subgraphs);
    subgraph.name =
        Cat(platform_.cpu_tail && IsCpuTail(graph.name()) ? kUndelegatedPrefix : "", graph.name());
    TensorTable tensors(graph, passed_sizes, subgraph, buffers_);
    if (planned.is_body) {
      subgraph.outputs.insert(subgraph.outputs.end(),
                              subgraph.inputs.begin() + graph.outputs().size(),
                              subgraph.inputs.end());
    }
    for (Kernel& kernel : kernels) {
      fb::OperatorT& op = AddTo(subgraph.operators);
      const KernelSpec& spec = SpecOf(kernel.code);
      const KernelUse use = UseOf(kernel);
      op.opcode_index = OpCodeIndex(kernel.code, OpVersion(spec, use));
      if (const OldFault* fault = LastOldFault(spec, use))
        release_ = std::max(release_, fault->mended_in);
      op.inputs = tensors.IndicesOf(kernel.inputs, false);
      op.outputs = tensors.IndicesOf(kernel.outputs, true);
      op.intermediates = tensors.IndicesOf(kernel.intermediates, true);
      for (const int32_t index : tensors.IndicesOf(kernel.variables, true))
        subgraph.tensors[index]->is_variable = true;
      if (!kernel.subgraphs.empty()) PlanSubgraphs(kernel);
      op.builtin_options = std::move(kernel.options);
    }
  }

  void PlanSubgraphs(Kernel& kernel) {
    const int32_t first = Narrow(planned_.size());
    const bool is_loop = kernel.code == Builtin::WHILE;
    planned_.push_back({kernel.subgraphs[0].get(), kernel.passed_sizes});
    planned_.push_back({kernel.subgraphs[1].get(), kernel.passed_sizes, is_loop});
    if (is_loop) {
      kernel.options.Set(
          fb::WhileOptionsT{.cond_subgraph_index = first, .body_subgraph_index = first + 1});
    } else {
      kernel.options.Set(
          fb::IfOptionsT{.then_subgraph_index = first, .else_subgraph_index = first + 1});
    }
  }

  fb::OperatorT AlwaysTakenBranch(fb::SubGraphT& subgraph) {
    fb::OperatorT branch;
    branch.opcode_index = OpCodeIndex(Builtin::IF, 1);
    branch.inputs = {Narrow(std::ssize(subgraph.tensors))};
    fb::TensorT& condition = AddTo(subgraph.tensors);
    condition.type = fb::TensorType::BOOL;
    condition.has_rank = true;
    condition.buffer = buffers_.Add(Tensor::Filled(DType::kBool, {}, 1));
    return branch;
  }

  void AddMetadata(const MetadataEntry& entry) {
    AddTo(model_.metadata) = {
        .name = entry.name,
        .buffer = buffers_.Add(Tensor(DType::kU8, {entry.bytes.size()}, entry.bytes))};
  }

  uint32_t OpCodeIndex(Builtin code, int version) {
    const auto [entry, is_new] = op_codes_.try_emplace({code, version}, op_codes_.size());
    if (is_new) {
      AddTo(model_.operator_codes) = {.deprecated_builtin_code = static_cast<int8_t>(
                                          std::min(static_cast<int>(code), kGreaterOpCode)),
                                      .version = version,
                                      .builtin_code = code};
      release_ = std::max(release_, FirstRelease(SpecOf(code), version).value());
    }
    return entry->second;
  }

  // The tables, with each buffer pointing past their end, where its data will be. It points there
  // as a vector, which every runtime reads, or by file offset, which also reaches beyond 2 GB.
  std::string Serialize(bool as_vectors) {
    model_.buffers.clear();
    AddTo(model_.buffers);
    // Placeholders, so that the fields are there to be patched.
    for (int64_t i = 0; i < buffers_.count(); ++i) {
      fb::BufferT& buffer = AddTo(model_.buffers);
      if (as_vectors) {
        buffer.data = {0};
      } else {
        buffer.offset = 1;
        buffer.size = buffers_.byte_size(i);
      }
    }
    flatbuffers::FlatBufferBuilder builder;
    fb::FinishModelBuffer(builder, fb::Model::Pack(builder, &model_));

    uint8_t* const start = builder.GetBufferPointer();
    shared_scales_.Link(start);
    const Ints offsets = buffers_.Place(builder.GetSize());
    for (int64_t i = 0; i < buffers_.count(); ++i) {
      const void* buffer = fb::GetModel(start)->buffers()->Get(i + 1);
      const uint8_t* field = static_cast<const flatbuffers::Table*>(buffer)->GetAddressOf(
          as_vectors ? fb::Buffer::VT_DATA : fb::Buffer::VT_OFFSET);
      const int64_t position = field - start;
      if (as_vectors) {
        flatbuffers::WriteScalar<uint32_t>(start + position,
                                           offsets[i] - sizeof(uint32_t) - position);
      } else {
        flatbuffers::WriteScalar<uint64_t>(start + position, offsets[i]);
      }
    }
    return {start, start + builder.GetSize()};
  }

  Platform platform_;
  fb::ModelT model_;
  Buffers buffers_;
  SharedScales shared_scales_;
  absl::flat_hash_map<std::pair<Builtin, int>, uint32_t> op_codes_;
  List<Planned> planned_;
  Release release_;
  Written written_;
};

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

Written Write(Model& model, const Platform& platform, Output& output) {
  ModelWriter writer(platform);
  writer.AddSubgraphs(model);
  for (const Signature& signature : model.signatures) writer.AddSignature(signature);
  return writer.Write(output, model.metadata);
}

}  // namespace liteconv::tflite
