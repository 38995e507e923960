// A tokenizer.json. Any kind can go into a bundle, and byte-pair encodings can also cut a text
// here.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "converter/huggingface/fields.h"

namespace liteconv::huggingface {

class Tokenizer {
 public:
  // Refuses one that is damaged, or has tokens beyond the model's `vocabulary`.
  Tokenizer(std::string_view json, int64_t vocabulary);

  std::optional<int64_t> IdOf(const std::string& token) const;
  // The tokens that it puts before each text.
  const Ints& prefix() const { return prefix_; }
  // Without the prefix.
  Ints Encode(std::string_view text);

 private:
  struct Merge {
    int64_t rank, result;
  };
  // A token that is found in the raw text, and perhaps takes the spaces beside it.
  struct AddedToken {
    std::string text;
    int64_t id;
    bool strips_left, strips_right;
  };

  void ReadVocabulary(int64_t vocabulary);
  void ReadMerges();
  const AddedToken* AddedTokenAt(std::string_view text) const;
  Ints SymbolsOf(const std::string& word);
  Ints Merged(Ints symbols) const;

  Fields root_, model_;
  absl::flat_hash_map<std::string, int64_t> ids_;
  absl::flat_hash_map<std::pair<int64_t, int64_t>, Merge> merges_;
  // By their first byte, the longest first.
  absl::flat_hash_map<char, List<AddedToken>> added_;
  Ints prefix_;
};

}  // namespace liteconv::huggingface
