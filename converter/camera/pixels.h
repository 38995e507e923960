// Moves the normalization of an input into the model, which then takes pixels as a camera gives
// them.
#pragma once

#include "converter/options.h"
#include "ir/model.h"

namespace liteconv {

struct Pixels {
  bool was_channels_first = false;
  List<Diagnostic> notes;
};

// The arithmetic is added as ops, which the passes fold into the first layer where that is exact.
// For a task, the input also becomes channels-last. Refuses to guess a normalization.
Pixels TakePixels(Model& model, const ConvertOptions& options, Files& files, bool for_task);

}  // namespace liteconv
