// A language model as Hugging Face keeps it: a folder with config.json, weights and a tokenizer.
#pragma once

#include <memory>

#include "converter/bundle/chat.h"
#include "converter/source/format.h"
#include "converter/source/import_options.h"
#include "ir/model.h"

namespace liteconv::huggingface {

class Decoder;

class Folder {
 public:
  // Reads the configuration and maps the weights. The tokenizer is only read when it is needed.
  Folder(const Source& source, const ImportOptions& options, bool for_integers = false);
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  // The passes have to leave out these. Some would give a weight another form in each graph, and
  // one would undo the order of operands that is fastest for a cache.
  static List<std::string> UnwantedRules();

  int64_t context() const;
  // What all caches take, in float32.
  int64_t cache_bytes() const;
  // The prefill and decode signatures.
  Model Import();
  bundle::Chat ReadChat() const;

  // From `length` tokens to their logits, over the same weights.
  std::unique_ptr<Graph> Scorer(int64_t length);
  // The tokens of a plain text, as a vector, with those that start every text.
  Tensor TokensOf(const Bytes& text) const;
  // Stretches from all over a plain text, each an input of Scorer(passage_length()).
  List<Tensor> PassagesOf(const Bytes& text) const;
  int64_t passage_length() const;

 private:
  Files& files_;
  std::string path_;
  Bytes config_;
  std::unique_ptr<Decoder> decoder_;
};

}  // namespace liteconv::huggingface
