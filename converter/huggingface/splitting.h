// The steps of a tokenizer before its vocabulary: they normalize a text and cut it into words.
#pragma once

#include <functional>

#include "converter/huggingface/fields.h"

namespace liteconv::huggingface {

using Words = List<std::string>;
// `is_first` tells whether the words start the text.
using TextStep = std::function<Words(const Words& words, bool is_first)>;

// From a "normalizer" or a "pre_tokenizer" of tokenizer.json. Refuses a kind that it does not know.
List<TextStep> ReadSteps(Fields step);

// Refuses a text that is not UTF-8.
Words CharactersOf(std::string_view text);

}  // namespace liteconv::huggingface
