// Changes that keep a file's structure, and so get past its parser. Each may return its input.
#pragma once

#include <random>
#include <string>
#include <string_view>

namespace liteconv::fuzz {

using Random = std::minstd_rand;

// Changes, drops, repeats or borrows one field, at any depth, and mends the lengths around it.
std::string MutateMessage(std::string_view message, Random& random);
// The same for one number, word or line.
std::string MutateText(std::string_view text, Random& random);
// Changes one aligned 32-bit number, such as a FlatBuffer's size, index or option.
std::string MutateWord(std::string_view bytes, Random& random);

}  // namespace liteconv::fuzz
