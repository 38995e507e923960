// A row of an importer's table, as `liteconv ops` shows it.
#pragma once

#include <string>

namespace liteconv {

struct SupportedOp {
  std::string name;
  // A short note on what is refused, or nothing.
  std::string limits;
};

}  // namespace liteconv
