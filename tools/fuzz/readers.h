// What the fuzzer does with an input, for each reader that we wrote.
#pragma once

#include <string_view>

namespace liteconv::fuzz {

struct Reader {
  std::string_view name;

  bool is_protobuf;
  // Aborts on any failure but a refusal.
  void (*read)(std::string_view input);
};

// Null if there is none.
const Reader* FindReader(std::string_view name);

}  // namespace liteconv::fuzz
