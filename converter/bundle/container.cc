#include "converter/bundle/container.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "schema/litertlm_header_generated.h"

namespace liteconv::bundle {
namespace {

constexpr int64_t kPage = 16 << 10;
constexpr const char* kRole = "model_type";
constexpr const char* kDecoderRole = "tf_lite_prefill_decode";

// What comes before the table of contents, in little-endian order.
struct Preamble {
  std::array<char, 8> magic{};
  uint32_t major = 1, minor = 7, patch = 0, padding = 0;
  uint64_t header_end = 0;
};

int64_t NextPage(int64_t offset) { return (offset / kPage + 1) * kPage; }

std::vector<std::unique_ptr<fb::EntryT>> ToEntries(const std::map<std::string, std::string>& map) {
  std::vector<std::unique_ptr<fb::EntryT>> entries;
  for (const auto& [key, text] : map) {
    fb::EntryT& entry = *entries.emplace_back(std::make_unique<fb::EntryT>());
    entry.key = key;
    entry.value.Set(fb::TextT{.value = text});
  }
  return entries;
}

// `offsets` has where each section begins, and lastly where the file ends.
std::string TableOfContents(const Sections& sections, const Ints& offsets) {
  fb::HeaderT header;
  header.about = std::make_unique<fb::EntriesT>();
  header.about->entries = ToEntries({{"converter", "liteconv"}});
  header.contents = std::make_unique<fb::SectionsT>();
  for (int64_t i = 0; i < sections.size(); ++i) {
    fb::SectionT& entry = *header.contents->sections.emplace_back(std::make_unique<fb::SectionT>());
    entry.entries = ToEntries(sections[i].properties);
    entry.begin = offsets[i];
    entry.end = i + 1 < sections.size() ? offsets[i] + sections[i].content.size() : offsets.back();
    entry.kind = static_cast<uint8_t>(sections[i].kind);
  }
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(fb::Header::Pack(builder, &header));
  Preamble preamble{.header_end = sizeof(Preamble) + builder.GetSize()};
  kMagic.copy(preamble.magic.data(), kMagic.size());
  std::string bytes(preamble.header_end, 0);
  std::memcpy(bytes.data(), &preamble, sizeof(preamble));
  std::memcpy(bytes.data() + sizeof(preamble), builder.GetBufferPointer(), builder.GetSize());
  Require(std::ssize(bytes) <= kPage, "the bundle has too many sections");
  return bytes;
}

void RequireSound(bool holds) {
  Require(holds, Code::kDamagedFile, "the .litertlm file is truncated or damaged",
          Advice("copy or download it again"));
}

Section ReadSection(const fb::Section& entry, const Bytes& file) {
  // The model's tables are read in place, and so have to be aligned.
  RequireSound(entry.begin() <= entry.end() && entry.end() <= static_cast<uint64_t>(file.size()) &&
               entry.begin() % alignof(std::max_align_t) == 0);
  Section section{static_cast<SectionKind>(entry.kind()),
                  file.Sub(static_cast<int64_t>(entry.begin()),
                           static_cast<int64_t>(entry.end() - entry.begin()))};
  if (entry.entries() == nullptr) return section;
  for (const fb::Entry* property : *entry.entries()) {
    if (const fb::Text* text = property->value_as_Text()) {
      section.properties[flatbuffers::GetString(property->key())] =
          flatbuffers::GetString(text->value());
    }
  }
  return section;
}

}  // namespace

bool Section::is_decoder() const {
  return kind == SectionKind::kModel &&
         (!properties.contains(kRole) || properties.at(kRole) == kDecoderRole);
}

// Unless told otherwise, the GPU computes in float16, in which the square of an activation above
// 256 is infinite. Trained models have some of many thousands.
Section DecoderSection() {
  return {SectionKind::kModel, {}, {{kRole, kDecoderRole}, {"prefer_activation_type", "fp32"}}};
}

Sections ReadSections(const Bytes& file) {
  Preamble preamble;
  RequireSound(file.size() >= static_cast<int64_t>(sizeof(preamble)));
  std::memcpy(&preamble, file.data(), sizeof(preamble));
  Require(preamble.major == Preamble().major, Code::kUnknownFormat, "the file has version ",
          preamble.major, " of the .litertlm format, and only version 1 is supported");
  RequireSound(preamble.header_end >= sizeof(preamble) &&
               preamble.header_end <= static_cast<uint64_t>(std::min(file.size(), kPage)));
  const auto* start = reinterpret_cast<const uint8_t*>(file.data()) + sizeof(preamble);
  flatbuffers::Verifier verifier(start, preamble.header_end - sizeof(preamble));
  RequireSound(fb::VerifyHeaderBuffer(verifier));
  const fb::Sections* contents = fb::GetHeader(start)->contents();
  RequireSound(contents != nullptr && contents->sections() != nullptr);
  Sections sections;
  for (const fb::Section* entry : *contents->sections()) {
    sections.push_back(ReadSection(*entry, file));
  }
  DecoderOf(sections);
  return sections;
}

const Section& DecoderOf(const Sections& sections) {
  const auto found = std::ranges::find_if(sections, &Section::is_decoder);
  Require(found != sections.end(), Code::kUnknownFormat,
          "the bundle holds no model with prefill and decode signatures");
  return *found;
}

BundleOutput::BundleOutput(Sections sections, Output& file)
    : sections_(std::move(sections)), file_(file) {
  std::ranges::stable_partition(sections_, std::not_fn(&Section::is_decoder));
}

void BundleOutput::Start(int64_t size) {
  Ints offsets = {kPage};
  for (const Section& section : sections_.Sub(0, sections_.size() - 1)) {
    offsets.push_back(NextPage(offsets.back() + section.content.size()));
  }
  model_offset_ = offsets.back();
  offsets.push_back(model_offset_ + size);
  file_.Start(offsets.back());
  const auto write_padded = [&](int64_t begin, std::string_view bytes, int64_t end) {
    file_.Write(begin, bytes);
    file_.Write(begin + std::ssize(bytes), std::string(end - begin - bytes.size(), 0));
  };
  write_padded(0, TableOfContents(sections_, offsets), kPage);
  for (int64_t i = 0; i + 1 < sections_.size(); ++i) {
    write_padded(offsets[i], sections_[i].content.text(), offsets[i + 1]);
  }
}

}  // namespace liteconv::bundle
