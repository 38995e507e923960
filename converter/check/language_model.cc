#include "converter/check/language_model.h"

#include "ir/types/axes.h"

namespace liteconv {
namespace {

bool HasPort(const List<tflite::TensorSummary>& ports, const List<std::string>& beginnings) {
  return ports.Any([&](const tflite::TensorSummary& port) {
    return beginnings.Any([&](const std::string& start) { return port.name.starts_with(start); });
  });
}

}  // namespace

std::string CheckBundle(const bundle::Summary& bundle, const tflite::FileSummary& decoder) {
  const auto require = [](bool holds, const auto&... lacking) {
    Require(holds, Code::kDamagedFile, "LiteRT-LM needs ", lacking...);
  };
  require(!bundle.tokenizer.empty(), "a tokenizer");
  require(!bundle.stop_tokens.empty(), "a stop token");
  for (const std::string_view kind : {"prefill", "decode"}) {
    const auto signatures = decoder.signatures.Filter(
        [&](const tflite::SignatureSummary& each) { return each.key.starts_with(kind); });
    require(!signatures.empty(), "a ", kind, " signature");
    for (const auto& [key, inputs, outputs] : signatures) {
      require(
          HasPort(inputs, {"token", "embeddings"}) && HasPort(inputs, {"input_pos", "positions"}),
          "tokens and positions among the inputs of ", Quote(key));
      require(HasPort(outputs, {"kv_cache_", "k_cache_"}), "caches among the outputs of ",
              Quote(key));
      require(kind != "decode" || HasPort(outputs, {"logits"}), "logits from ", Quote(key));
    }
  }
  return Cat("it has a tokenizer, stop tokens, the runtime's signatures, and ",
             bundle.has_chat_template ? "a" : "no", " chat template");
}

List<Tensor> StartOfChat(const Graph& signature) {
  // Every vocabulary has so many tokens.
  constexpr int64_t kFewTokens = 16;
  constexpr double kHidden = -1e38;
  return signature.inputs().Map([&](const Node* input) {
    const Ints sizes = Sizes(input->shape());
    const DType dtype = input->type().dtype;
    const auto each = [&](const auto& element) {
      return Tensor::Of(dtype, sizes, Range(ElementCount(sizes)).Map(element));
    };
    if (input->name() == "tokens") return each([](int64_t i) { return (7 * i + 1) % kFewTokens; });
    if (input->name() == "input_pos") return each([](int64_t i) { return i; });
    if (input->name() != "mask") return Tensor::Filled(dtype, sizes, 0);
    return each([&](int64_t i) { return i % sizes.back() <= i / sizes.back() ? 0 : kHidden; });
  });
}

}  // namespace liteconv
