// What the user should know about a model's variables.
#pragma once

#include "ir/model.h"

namespace liteconv {

// Empty for a model without any.
List<Diagnostic> NotesOnState(const Model& model);

}  // namespace liteconv
