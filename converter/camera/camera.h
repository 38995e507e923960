// Makes an imported model fit for a camera app: it takes raw pixels, gives what MediaPipe reads,
// and carries its labels.
#pragma once

#include "converter/options.h"
#include "ir/model.h"

namespace liteconv {

// Does as much of that as the options ask for, and says what it did.
List<Diagnostic> PrepareForCamera(Model& model, const ConvertOptions& options, Files& files);

// The name of a softmax or sigmoid that a task adds. In 8 bits, most classes would tie at zero.
inline constexpr const char* kAddedActivation = "liteconv/probabilities";

}  // namespace liteconv
