// Checks that are particular to language models.
#pragma once

#include "converter/bundle/chat.h"
#include "converter/check/reference.h"
#include "converter/tflite/summary/summary.h"

namespace liteconv {

// Says what the bundle holds, or refuses one that LiteRT-LM cannot chat with.
std::string CheckBundle(const bundle::Summary& bundle, const tflite::FileSummary& decoder);

// Inputs for a prefill or decode signature as the runtime gives them at the start of a chat. Random
// positions, masks and caches are nothing that the model meets.
List<Tensor> StartOfChat(const Graph& signature);

}  // namespace liteconv
