#include "converter/support/wasm/javascript.h"

#include "ir/base/refusal.h"

extern "C" {
// Returns the size of the answer, which liteconv_take_answer() then copies.
[[clang::import_module("liteconv"), clang::import_name("ask")]] size_t liteconv_ask(
    const char* question, size_t size);
[[clang::import_module("liteconv"), clang::import_name("takeAnswer")]] void liteconv_take_answer(
    char* answer);
}

namespace liteconv {

using Json = nlohmann::json;

Json Ask(const char* method, const Json::array_t& arguments, const Diagnostic& failure) {
  const std::string question = Json{{"method", method}, {"arguments", arguments}}.dump(
      -1, ' ', false, Json::error_handler_t::replace);
  std::string text(liteconv_ask(question.data(), question.size()), ' ');
  liteconv_take_answer(text.data());
  Json answer = Json::parse(text);
  if (answer.contains("error")) Refuse(failure, answer["error"].get<std::string>());
  return answer["value"];
}

Json View(const void* data, size_t size) {
  return {{"address", reinterpret_cast<uintptr_t>(data)}, {"size", size}};
}

}  // namespace liteconv
