// Op versions, and the runtime releases that brought them.
#pragma once

#include <compare>

#include "converter/tflite/kernel.h"

namespace liteconv::tflite {

struct Release {
  int major = 1;
  int minor = 5;
  int patch = 0;

  friend auto operator<=>(const Release&, const Release&) = default;
};

std::string ToString(const Release& release);

// The lowest version of the op that has every feature which the kernel uses.
int OpVersion(const Kernel& kernel, const Storage& storage);
Release FirstRelease(Builtin code, int version);

}  // namespace liteconv::tflite
