#pragma once

#include "tools/cli/commands.h"

namespace liteconv::cli {

// As typed.
struct CheckFlags {
  std::vector<std::string> models, max_ops;
  std::string expect, tolerance, max_size, baseline, litert_library, junit, json;
};

int CheckCommand(const CheckFlags& check, const ModelFlags& flags);

}  // namespace liteconv::cli
