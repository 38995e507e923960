// No builtin changes or splits a string, so a model that starts with such ops has to be cut.
#pragma once

#include "converter/tensorflow/interface.h"

namespace liteconv::tensorflow {

bool IsStringOp(const std::string& op);

// Names the inputs with which the signature does without its string ops. Empty if it has none, or
// if an output comes straight from one.
Message AdviceOnStringOps(CallTree& tree, const Interface& interface);

}  // namespace liteconv::tensorflow
