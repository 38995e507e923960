#include "converter/tflite/write/c_array.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "converter/support/paths.h"
#include "passes/kernels/table.h"

namespace liteconv::tflite {

std::string ToCArray(const Bytes& model, const std::map<std::string, int64_t>& ops,
                     const std::string& header) {
  constexpr int64_t kBytesPerLine = 20;
  std::string name = StemOf(header);
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  if (name.empty() || absl::ascii_isdigit(name[0])) name.insert(0, "model_");

  std::string text =
      Cat("// Written by liteconv.\n#pragma once\n\n#include <stdalign.h>\n\n",
          "alignas(16) static const unsigned char ", name, "_tflite[", model.size(), "] = {");
  for (int64_t i = 0; i < model.size(); ++i) {
    text += Cat(i % kBytesPerLine == 0 ? "\n  " : "", std::to_integer<int>(model.data()[i]), ',');
  }
  text +=
      Cat("\n};\n\n#ifdef __cplusplus\n#include "
          "\"tensorflow/lite/micro/micro_mutable_op_resolver.h\"\n\n",
          "using ", name, "_resolver = tflite::MicroMutableOpResolver<", ops.size(), ">;\n\n",
          "inline TfLiteStatus ", name, "_add_ops(", name, "_resolver& resolver) {\n");
  for (const auto& [builtin, count] : ops) {
    text += Cat("  if (resolver.", KernelNamed(builtin).micro.resolver,
                "() != kTfLiteOk) return kTfLiteError;\n");
  }
  return text + "  return kTfLiteOk;\n}\n#endif\n";
}

}  // namespace liteconv::tflite
