// The .litertlm container of LiteRT-LM: a table of contents, and then sections at page boundaries.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "converter/support/files.h"
#include "ir/base/list.h"

namespace liteconv::bundle {

inline constexpr std::string_view kMagic = "LITERTLM";
inline constexpr std::string_view kExtension = ".litertlm";

// A file may have others.
enum class SectionKind : uint8_t {
  kModel = 3,
  kSentencePiece = 4,
  kSettings = 5,
  kTokenizerJson = 6,
};

struct Section {
  SectionKind kind;
  Bytes content;
  std::map<std::string, std::string> properties;

  // Whether it is the .tflite file that has the prefill and decode signatures.
  bool is_decoder() const;
};

using Sections = List<Section>;

// An empty section for a decoder.
Section DecoderSection();

// Refuses a file that is damaged, or has no decoder.
Sections ReadSections(const Bytes& file);
const Section& DecoderOf(const Sections& sections);

// Takes a .tflite file, and writes a bundle of `sections` that has it in place of their decoder.
class BundleOutput final : public Output {
 public:
  BundleOutput(Sections sections, Output& file);

  void Start(int64_t size) override;
  void Write(int64_t offset, std::string_view bytes) override {
    file_.Write(model_offset_ + offset, bytes);
  }
  void Commit() override { file_.Commit(); }

  // What the bundle adds to the model's size, once started.
  int64_t added_bytes() const { return model_offset_; }

 private:
  // The decoder is last.
  Sections sections_;
  Output& file_;
  int64_t model_offset_ = 0;
};

}  // namespace liteconv::bundle
