#include "converter/bundle/chat.h"

#include <zlib.h>

#include <cstring>

#include "schema/litertlm.pb.h"

namespace liteconv::bundle {
namespace {

namespace proto = schema::litertlm;

// The original size, and then a zlib stream.
Bytes Compressed(const Bytes& text) {
  const uint64_t size = text.size();
  uLongf room = compressBound(size);
  std::string bytes(sizeof(size) + room, 0);
  std::memcpy(bytes.data(), &size, sizeof(size));
  Assert(
      compress2(reinterpret_cast<Bytef*>(bytes.data() + sizeof(size)), &room,
                reinterpret_cast<const Bytef*>(text.data()), size, Z_DEFAULT_COMPRESSION) == Z_OK,
      "the tokenizer cannot be compressed");
  bytes.resize(sizeof(size) + room);
  return Bytes::Own(std::move(bytes));
}

bool Decompresses(const Bytes& section) {
  // No zlib stream grows by more.
  constexpr uint64_t kLargestRatio = 1032;
  uint64_t size = 0;
  if (section.size() < static_cast<int64_t>(sizeof(size))) return false;
  std::memcpy(&size, section.data(), sizeof(size));
  const uint64_t packed = section.size() - sizeof(size);
  if (size > kLargestRatio * packed) return false;
  std::vector<Bytef> text(size);
  uLongf length = size;
  const auto* stream = reinterpret_cast<const Bytef*>(section.data()) + sizeof(size);
  return uncompress(text.data(), &length, stream, packed) == Z_OK && length == size;
}

Bytes SettingsOf(const Chat& chat) {
  proto::Settings settings;
  const auto set = [](proto::Token* token, int64_t id) {
    token->mutable_ids()->add_ids(static_cast<int32_t>(id));
  };
  if (chat.start_token) set(settings.mutable_start_token(), *chat.start_token);
  for (const int64_t id : chat.stop_tokens) set(settings.add_stop_tokens(), id);
  if (chat.sampling) {
    proto::Sampler& sampler = *settings.mutable_sampler();
    sampler.set_kind(proto::Sampler::TOP_P);
    sampler.set_k(static_cast<int32_t>(chat.sampling->top_k));
    sampler.set_p(static_cast<float>(chat.sampling->top_p));
    sampler.set_temperature(static_cast<float>(chat.sampling->temperature));
  }
  settings.set_context(static_cast<int32_t>(chat.context));
  settings.mutable_family()->mutable_generic();
  if (!chat.chat_template.empty()) settings.set_chat_template(chat.chat_template);
  return Bytes::Own(settings.SerializeAsString());
}

std::string Described(const proto::Token& token) {
  return token.has_ids() ? Join(token.ids().ids(), " ") : Quote(token.text());
}

void AddSettings(const Bytes& section, Summary& summary) {
  proto::Settings settings;
  Require(section.size() <= INT32_MAX &&
              settings.ParseFromArray(section.data(), static_cast<int>(section.size())),
          Code::kDamagedFile, "the bundle's settings are damaged");
  if (settings.has_start_token()) summary.start_token = Described(settings.start_token());
  for (const proto::Token& token : settings.stop_tokens()) {
    summary.stop_tokens.push_back(Described(token));
  }
  summary.has_chat_template = settings.has_chat_template();
  summary.context = settings.context();
}

}  // namespace

Sections SectionsOf(const Chat& chat) {
  return {{SectionKind::kSettings, SettingsOf(chat)},
          {SectionKind::kTokenizerJson, Compressed(chat.tokenizer)},
          DecoderSection()};
}

Summary Summarize(const Bytes& file) {
  Summary summary{.bytes = file.size()};
  for (const Section& section : ReadSections(file)) {
    if (section.kind == SectionKind::kSettings) AddSettings(section.content, summary);
    if (section.kind == SectionKind::kSentencePiece) summary.tokenizer = "SentencePiece";
    if (section.kind != SectionKind::kTokenizerJson) continue;
    Require(Decompresses(section.content), Code::kDamagedFile, "the bundle's tokenizer is damaged",
            Advice("copy or download it again"));
    summary.tokenizer = "tokenizer.json";
  }
  return summary;
}

}  // namespace liteconv::bundle
