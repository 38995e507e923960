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
#include "converter/tflite/write/initial_state.h"
#include "converter/tflite/write/resources.h"
#include "converter/tflite/write/shared_scales.h"
#include "converter/tflite/write/tensor_table.h"
#include "ir/ops/stored.h"
#include "ir/state.h"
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

  // The signatures' graphs come first, in their order. With an `initial_state`, the variables live
  // in the runtime.
  void AddSubgraphs(const Model& model, Graph* initial_state) {
    for (const auto& graph : model.graphs) planned_.push_back({graph.get()});
    if (initial_state != nullptr) {
      set_up_by_ = Narrow(planned_.size());
      planned_.push_back({initial_state});
    }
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
    const List<Node*> inside = (graph.inputs() + graph.outputs()).Filter([&](const Node* port) {
      return set_up_by_ && IsState(*port);
    });
    auto [kernels, passed_sizes] = SelectKernels(graph, platform_, planned.passed_sizes, inside);
    fb::SubGraphT& subgraph = AddTo(model_.subgraphs);
    subgraph.name =
        Cat(platform_.cpu_tail && IsCpuTail(graph.name()) ? kUndelegatedPrefix : "", graph.name());
    TensorTable tensors(graph, passed_sizes, inside, subgraph, buffers_);
    if (planned.is_body) {
      subgraph.outputs.insert(subgraph.outputs.end(),
                              subgraph.inputs.begin() + graph.outputs().size(),
                              subgraph.inputs.end());
    }
    ResourceWriter resources(tensors, [&](Builtin code) -> fb::OperatorT& {
      fb::OperatorT& op = AddTo(subgraph.operators);
      op.opcode_index = OpCodeIndex(code, 1);
      return op;
    });
    if (!inside.empty() && &graph != planned_[set_up_by_.value_or(0)].graph) {
      resources.SetUpOnceBy(set_up_by_.value_or(0));
    }
    resources.ReadVariables(inside, kernels);
    for (Kernel& kernel : kernels) AddOperator(kernel, subgraph, tensors, resources);
    resources.AssignVariables(inside);
  }

  void AddOperator(Kernel& kernel, fb::SubGraphT& subgraph, TensorTable& tensors,
                   ResourceWriter& resources) {
    const KernelSpec& spec = SpecOf(kernel.code);
    const KernelUse use = UseOf(kernel);
    std::vector<int32_t> inputs;
    if (kernel.code == Builtin::HASHTABLE_FIND) {
      inputs = {resources.AddTable(tables_++, kernel.inputs[0], kernel.inputs[1])};
    }
    fb::OperatorT& op = AddTo(subgraph.operators);
    op.opcode_index = OpCodeIndex(kernel.code, OpVersion(spec, use));
    if (const OldFault* fault = LastOldFault(spec, use))
      release_ = std::max(release_, fault->mended_in);
    op.inputs = resources.WithSeparateReads(
        tensors.IndicesOf(kernel.inputs.Sub(inputs.empty() ? 0 : 2), false));
    op.inputs.insert(op.inputs.begin(), inputs.begin(), inputs.end());
    op.outputs = tensors.IndicesOf(kernel.outputs, true);
    op.intermediates = tensors.IndicesOf(kernel.intermediates, true);
    for (const int32_t index : tensors.IndicesOf(kernel.variables, true))
      subgraph.tensors[index]->is_variable = true;
    if (!kernel.subgraphs.empty()) PlanSubgraphs(kernel);
    op.builtin_options = std::move(kernel.options);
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
  // The subgraph that gives the runtime's variables their first values.
  std::optional<int32_t> set_up_by_;
  int32_t tables_ = 0;
  Release release_;
  Written written_;
};

}  // namespace

Written Write(Model& model, const Platform& platform, Output& output) {
  ModelWriter writer(platform);
  const std::unique_ptr<Graph> initial = InitialState(model);
  const bool has_variables = !model.has_explicit_state && !initial->outputs().empty();
  Metadata metadata = model.metadata;
  if (model.has_explicit_state) metadata.entries += AsMetadata(*initial);
  writer.AddSubgraphs(model, has_variables ? initial.get() : nullptr);
  for (const Signature& signature : model.signatures) writer.AddSignature(signature);
  return writer.Write(output, metadata);
}

}  // namespace liteconv::tflite
