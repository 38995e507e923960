// Writes legalized graphs as a .tflite file. The same graphs give the same bytes.
#pragma once

#include <map>
#include <string>

#include "converter/support/files.h"
#include "ir/model.h"
#include "passes/kernels/platform.h"

namespace liteconv::tflite {

struct Written {
  // How often each builtin op occurs.
  std::map<std::string, int64_t> ops;
  int64_t bytes = 0;
  std::string min_runtime_version;
  // What the user should know about running the file on the GPU.
  List<Diagnostic> notes;
};

// Adds to the graphs the constants that kernels take as operands. Refuses, before it writes
// anything, what the platform cannot run.
Written Write(Model& model, const Platform& platform, Output& output);

}  // namespace liteconv::tflite
