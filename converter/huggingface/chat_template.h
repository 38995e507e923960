// Fits a chat template that was written for transformers to LiteRT-LM.
#pragma once

#include <map>
#include <string>

namespace liteconv::huggingface {

// The runtime gives each message's content as a list of parts, where the template expects a string.
// It also knows none of the `variables` that hold special tokens, such as eos_token.
std::string ForRuntime(const std::string& chat_template,
                       const std::map<std::string, std::string>& variables);

}  // namespace liteconv::huggingface
