// Changes the types in which a model takes its inputs and gives its outputs.
#pragma once

#include "converter/options.h"
#include "ir/model.h"
#include "passes/quantize/ports.h"

namespace liteconv {

// With another integer type the model computes as before, between casts. Returns the floats that
// are to be integers, or not, which is left to quantization. Refuses a name that no signature has.
IntegerPorts ChangeInterfaceTypes(Model& model, const ConvertOptions& options);

}  // namespace liteconv
