// Noise that a model is meant to have looks like the noise of a training that was left on.
#pragma once

#include "ir/model.h"

namespace liteconv {

// Refuses dropout, and warns of all other random numbers.
List<Diagnostic> NotesOnNoise(const Model& model);

}  // namespace liteconv
