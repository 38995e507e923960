#include "converter/tflite/builtin_names.h"

#include "converter/tflite/kernel.h"

namespace liteconv::tflite {

List<std::string> BuiltinNames() {
  List<std::string> names;
  for (const auto code : fb::EnumValuesBuiltinOperator())
    names.emplace_back(fb::EnumNameBuiltinOperator(code));
  return names;
}

}  // namespace liteconv::tflite
