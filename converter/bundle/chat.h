// What turns a decoder into a chat: its tokenizer, where an answer ends, and how messages are
// worded.
#pragma once

#include <optional>

#include "converter/bundle/container.h"

namespace liteconv::bundle {

struct Sampling {
  int64_t top_k;
  double top_p, temperature;
};

struct Chat {
  // The text of tokenizer.json.
  Bytes tokenizer;
  // The runtime puts it before the first prompt.
  std::optional<int64_t> start_token;
  Ints stop_tokens;
  // In Jinja, for the runtime's messages. Empty if the model continues plain text.
  std::string chat_template;
  // Empty for the likeliest token.
  std::optional<Sampling> sampling;
  int64_t context = 0;
};

Sections SectionsOf(const Chat& chat);

struct Summary {
  // Of the whole file.
  int64_t bytes = 0;
  // "tokenizer.json" or "SentencePiece". Empty if there is none.
  std::string tokenizer;
  // Each is an id, several ids or a quoted text. Empty if there is none.
  std::string start_token;
  List<std::string> stop_tokens;
  bool has_chat_template = false;
  // 0 if the bundle does not say.
  int64_t context = 0;
};

// Refuses a damaged tokenizer or damaged settings.
Summary Summarize(const Bytes& file);

}  // namespace liteconv::bundle
