#include "converter/huggingface/safetensors.h"

#include <cstring>

#include "converter/huggingface/fields.h"
#include "converter/source/format.h"
#include "converter/support/paths.h"

namespace liteconv::huggingface {
namespace {

constexpr const char* kWhole = "model.safetensors";
constexpr const char* kIndex = "model.safetensors.index.json";

std::set<std::string> ShardsIn(const Bytes& index) {
  Fields places = Fields::Parse(index.text()).Object("weight_map");
  std::set<std::string> shards;
  for (const auto& [name, value] : places.json().items()) {
    const std::string shard = places.Text(name);
    Require(FileNameOf(shard) == shard, Code::kDamagedFile, "the shard ", Quote(shard),
            " is not in the model's folder");
    shards.insert(shard);
  }
  return shards;
}

}  // namespace

Weights::Weights(Files& files, const std::string& folder) {
  const auto holds = [&](const char* name) {
    return files.KindOf(PathIn(folder, name)) != Files::Kind::kAbsent;
  };
  std::set<std::string> shards = {kWhole};
  if (!holds(kWhole)) {
    Require(holds(kIndex), Code::kUnreadableFile, "the folder holds neither ", kWhole, " nor ",
            kIndex,
            Advice("download them, or mend a link that leads nowhere; for pytorch_model.bin, load "
                   "the model with transformers and call save_pretrained()"));
    shards = InContext([] { return kIndex; },
                       [&] { return ShardsIn(files.Read(PathIn(folder, kIndex))); });
  }
  for (const std::string& shard : shards) {
    InContext([&] { return shard; }, [&] { AddShard(files.Read(PathIn(folder, shard))); });
  }
}

// A shard has the length of a JSON header in 8 bytes, that header, and then the elements.
void Weights::AddShard(const Bytes& file) {
  RequireNoLfsPointer(file.text());
  const auto require_whole = [](bool holds) {
    Require(holds, Code::kDamagedFile, "the file is truncated or damaged",
            Advice("copy or download it again"));
  };
  int64_t length = 0;
  constexpr int64_t kStart = sizeof(length);
  require_whole(file.size() >= kStart);
  std::memcpy(&length, file.data(), kStart);
  require_whole(length >= 0 && length <= file.size() - kStart);
  Fields header = InContext([] { return "its header"; },
                            [&] { return Fields::Parse(file.Sub(kStart, length).text()); });
  const Bytes data = file.Sub(kStart + length, file.size() - kStart - length);
  List<Ints> stretches;
  for (const auto& [name, value] : header.json().items()) {
    if (name == "__metadata__") continue;
    Fields entry = header.Object(name);
    const Ints ends = entry.Counts("data_offsets");
    if (ends.size() != 2 || ends[0] > ends[1])
      entry.RefuseField("data_offsets", "a start and an end");
    require_whole(ends[1] <= data.size());
    stretches.push_back(ends);
    const Entry weight{entry.Text("dtype"), entry.Counts("shape"),
                       data.Sub(ends[0], ends[1] - ends[0])};
    Require(entries_.emplace(name, weight).second, Code::kDamagedFile, "another shard has ",
            Quote(name), " too");
  }
  std::ranges::sort(stretches);
  for (int64_t i = 1; i < stretches.size(); ++i) {
    Require(stretches[i - 1][1] <= stretches[i][0], Code::kDamagedFile,
            "the file is damaged: two weights overlap");
  }
}

const Tensor& Weights::Get(const std::string& name, const Ints& sizes) {
  Require(Has(name), Code::kDamagedFile, "the weights lack ", Quote(name),
          ", which config.json calls for");
  Entry& entry = entries_.at(name);
  Require(entry.sizes == sizes, Code::kDamagedFile, Quote(name), " has the shape ", entry.sizes,
          ", but config.json calls for ", sizes);
  if (entry.floats) return *entry.floats;
  const std::map<std::string, DType> types = {
      {"F32", DType::kF32}, {"F16", DType::kF16}, {"BF16", DType::kBF16}};
  Require(types.contains(entry.dtype), Code::kUnsupportedNode, Quote(name), " has the type ",
          Quote(entry.dtype), ", and not F32, F16 or BF16",
          Advice("convert the model as it was before it was quantized"));
  const Tensor stored = WithDefaultCode(Code::kDamagedFile, [&] {
    return InContext([&] { return Quote(name); },
                     [&] { return Tensor(types.at(entry.dtype), sizes, entry.bytes); });
  });
  return entry.floats.emplace(stored.ConvertedTo(DType::kF32));
}

bool Weights::IsCopyOf(const std::string& name, const std::string& original) {
  if (!Has(name) || !Has(original)) return false;
  const Entry& a = entries_.at(name);
  const Entry& b = entries_.at(original);
  if (a.dtype != b.dtype || a.sizes != b.sizes || a.bytes.text() != b.bytes.text()) return false;
  entries_.erase(name);
  return true;
}

void Weights::RequireAllUsed() const {
  for (const auto& [name, entry] : entries_) {
    // Old releases of transformers saved these frequencies, and none reads them.
    Require(entry.floats || name.ends_with("rotary_emb.inv_freq"), Code::kUnsupportedNode,
            "the weights have ", Quote(name), ", for which config.json has no use");
  }
}

}  // namespace liteconv::huggingface
