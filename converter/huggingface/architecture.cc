#include "converter/huggingface/architecture.h"

#include <array>
#include <cmath>

#include "converter/support/paths.h"
#include "ir/base/limits.h"
#include "ir/types/axes.h"

namespace liteconv::huggingface {
namespace {

constexpr const char* kGlobal = "full_attention";
constexpr const char* kLocal = "sliding_attention";

// The fields that concern training, storage or the choice of tokens.
bool IsIdle(const std::string& key) {
  constexpr std::array kPatterns = {"_*",
                                    "*_version",
                                    "*_token_id",
                                    "*dropout*",
                                    "*_pdrop",
                                    "*dtype",
                                    "*_attn_implementation",
                                    "attn_implementation",
                                    "auto_map",
                                    "bad_words_ids",
                                    "cache_implementation",
                                    "do_sample",
                                    "finetuning_task",
                                    "gradient_checkpointing",
                                    "id2label",
                                    "initializer_range",
                                    "is_decoder",
                                    "is_llama_config",
                                    "label2id",
                                    "max_length",
                                    "max_new_tokens",
                                    "max_sequence_length",
                                    "min_length",
                                    "model_max_length",
                                    "name_or_path",
                                    "num_beams",
                                    "output_*",
                                    "pretraining_tp",
                                    "repetition_penalty",
                                    "return_dict",
                                    "task_specific_params",
                                    "temperature",
                                    "tokenizer_*",
                                    "top_k",
                                    "top_p",
                                    "transformers.js_config",
                                    "unsloth_*",
                                    "use_cache"};
  return std::ranges::any_of(kPatterns,
                             [&](const char* pattern) { return MatchesGlob(pattern, key); });
}

// What transformers takes for the fields that a file leaves out. 0 means that it follows from
// others.
struct Family {
  std::string_view name;
  int64_t groups, head_size, most_positions, window;
  double epsilon;
  // Reads the fields that only this family has.
  void (*read)(Fields& config, int64_t window, Architecture& model);
};

// `is_local` decides for a file that does not list its layers.
void ReadWindows(Fields& config, int64_t window, const std::function<bool(int64_t)>& is_local,
                 Architecture& model) {
  const List<std::string> types = config.Texts("layer_types");
  const bool are_known =
      types.All([](const auto& type) { return type == kGlobal || type == kLocal; });
  if (!are_known || (!types.empty() && types.size() != model.windows.size())) {
    config.RefuseField("layer_types", Cat(kGlobal, " or ", kLocal, " for each layer"));
  }
  for (int64_t i = 0; i < model.windows.size(); ++i) {
    if (types.empty() ? !is_local(i) : types[i] == kGlobal) continue;
    Require(window > 0, Code::kDamagedFile, "layer ", i, " has a sliding window, but of no size");
    model.windows[i] = window;
  }
}

void ReadLlama(Fields& config, int64_t /*window*/, Architecture& model) {
  model.has_input_biases = model.has_output_bias = config.Flag("attention_bias");
  model.has_hidden_biases = config.Flag("mlp_bias");
}

void ReadMistral(Fields& config, int64_t window, Architecture& model) {
  config.Find("sliding_window");
  model.windows.assign(model.windows.size(), window);
}

void ReadQwen2(Fields& config, int64_t window, Architecture& model) {
  config.Find("sliding_window");
  if (!config.Flag("use_sliding_window")) window = 0;
  const int64_t first = config.Count("max_window_layers", 28);
  ReadWindows(
      config, window, [&](int64_t layer) { return window > 0 && layer >= first; }, model);
  model.has_input_biases = true;
}

void ReadQwen3(Fields& config, int64_t window, Architecture& model) {
  ReadQwen2(config, window, model);
  model.has_input_biases = model.has_output_bias = config.Flag("attention_bias");
  model.normalizes_heads = true;
}

void ReadGemma3(Fields& config, int64_t window, Architecture& model) {
  config.Find("sliding_window");
  const int64_t period = config.Size("sliding_window_pattern", 6);
  ReadWindows(
      config, window, [&](int64_t layer) { return (layer + 1) % period != 0; }, model);
  model.has_input_biases = model.has_output_bias = config.Flag("attention_bias");
  model.embedding_scale = std::sqrt(model.width);
  model.query_scale = 1 / std::sqrt(config.Positive("query_pre_attn_scalar", 256));
  model.logit_cap = config.Positive("final_logit_softcapping", 0);
  model.norm_offset = 1;
  model.normalizes_heads = model.normalizes_branches = true;
}

void ReadPhi3(Fields& config, int64_t window, Architecture& model) {
  ReadMistral(config, window, model);
  // Phi-4-mini's file has these, which its code does not read.
  config.Find("full_attn_mod");
  config.Find("interpolate_factor");
  model.joins_projections = true;
}

constexpr std::array<Family, 6> kFamilies = {{
    {"llama", 0, 0, 2048, 0, 1e-6, ReadLlama},
    {"mistral", 8, 0, 131072, 4096, 1e-6, ReadMistral},
    {"qwen2", 32, 0, 32768, 4096, 1e-6, ReadQwen2},
    {"qwen3", 32, 128, 32768, 4096, 1e-6, ReadQwen3},
    {"gemma3_text", 4, 256, 131072, 4096, 1e-6, ReadGemma3},
    {"phi3", 0, 0, 4096, 0, 1e-5, ReadPhi3},
}};

const Family& FamilyOf(Fields& config) {
  const Advice by_onnx(
      "export any other model to ONNX, with torch.onnx.export or optimum-cli, and convert that");
  const std::string name = config.Text("model_type");
  const auto names = List<Family>::From(kFamilies).Map(std::mem_fn(&Family::name));
  Require(names.Contains(name), Code::kUnsupportedOp, "the model_type ", Quote(name),
          " is none of ", Join(names, ", "), by_onnx);
  const Family* family = &kFamilies.at(names.IndexOf(name));
  for (const std::string& head : config.Texts("architectures")) {
    Require(head.ends_with("ForCausalLM"), Code::kUnsupportedOp, "the architecture ", Quote(head),
            " predicts no tokens", by_onnx);
  }
  Require(!config.Has("quantization_config"), Code::kUnsupportedNode,
          "its weights are quantized by another tool",
          Advice("convert the original model with ", Option::kQuantize));
  return *family;
}

Activation ReadActivation(Fields& config, const std::string& key, const std::string& fallback) {
  using enum Activation;
  const std::map<std::string, Activation> known = {
      {"silu", kSilu}, {"swish", kSilu},        {"gelu", kGelu},
      {"relu", kRelu}, {"gelu_new", kTanhGelu}, {"gelu_pytorch_tanh", kTanhGelu}};
  const std::string name = config.Text(key, fallback);
  Require(known.contains(name), Code::kUnsupportedNode, "the ", key, ' ', Quote(name),
          " is none of silu, gelu, gelu_pytorch_tanh and relu");
  return known.at(name);
}

// Files from before transformers 5 have "rope_scaling" and the bases beside it.
void ReadRotaries(Fields& config, std::string_view family, Architecture& model) {
  const bool is_gemma = family == "gemma3_text";
  const bool is_phi = family == "phi3";
  RotaryDefaults defaults{.head_size = model.head_size,
                          .base = config.Positive("rope_theta", is_gemma ? 1e6 : 1e4),
                          .share = config.Positive("partial_rotary_factor", 1),
                          .most_positions = model.most_positions,
                          .renames_yarn = is_phi};
  if (is_phi || config.Has("original_max_position_embeddings")) {
    defaults.original_positions = config.Size("original_max_position_embeddings", 4096);
  }
  Fields parameters = config.Object("rope_parameters");
  const Fields scaling = config.Object("rope_scaling");
  Require(parameters.json().empty() || scaling.json().empty(), Code::kDamagedFile,
          "it has both rope_parameters and rope_scaling", Advice("keep one"));
  const Fields global = !scaling.json().empty() ? scaling
                        : is_gemma              ? parameters.Object(kGlobal)
                                                : parameters;
  model.rotary = model.local_rotary = ReadRotary(global, defaults);
  if (is_gemma) {
    defaults.base = config.Positive("rope_local_base_freq", 1e4);
    model.local_rotary = ReadRotary(parameters.Object(kLocal), defaults);
    parameters.Find(kGlobal);
    parameters.RequireAllRead();
  }
  const auto turns_all = [&](const Rotary& rotary) {
    return 2 * rotary.frequencies.size() == model.head_size;
  };
  Require(is_phi || (turns_all(model.rotary) && turns_all(model.local_rotary)),
          Code::kUnsupportedNode, "only phi3 has a partial_rotary_factor");
}

}  // namespace

Architecture ReadArchitecture(Fields config) {
  const Family& family = FamilyOf(config);
  const bool is_gemma = family.name == "gemma3_text";
  Architecture model{
      .vocabulary = config.Size("vocab_size"),
      .width = config.Size("hidden_size"),
      .hidden_width = config.Size("intermediate_size"),
      .heads = config.Size("num_attention_heads"),
      .most_positions = config.Size("max_position_embeddings", family.most_positions),
      .epsilon = config.Positive("rms_norm_eps", family.epsilon),
      .activation = is_gemma ? ReadActivation(config, "hidden_activation", "gelu_pytorch_tanh")
                             : ReadActivation(config, "hidden_act", "silu"),
      .ties_embeddings = config.Flag("tie_word_embeddings", is_gemma)};
  // Here and for the window, null means something else than leaving the field out.
  const bool groups_heads = family.groups > 0 && !config.json().contains("num_key_value_heads");
  model.groups = config.Size("num_key_value_heads", groups_heads ? family.groups : model.heads);
  model.head_size =
      config.Size("head_dim", family.head_size > 0 ? family.head_size : model.width / model.heads);
  const int64_t layers = config.Size("num_hidden_layers");
  Require(layers <= limits::kUnrolled && model.head_size <= limits::kUnrolled, Code::kOverLimit,
          "it has more than ", limits::kUnrolled, " layers, or elements in a head");
  if (model.heads % model.groups != 0) {
    config.RefuseField("num_attention_heads",
                       Cat("a multiple of the ", model.groups, " key heads"));
  }
  model.query_scale = 1 / std::sqrt(model.head_size);
  model.windows.resize(layers);
  // A family without windows must leave the field unread, so it is read from a copy.
  const int64_t window = config.json().contains("sliding_window")
                             ? Fields(config).Size("sliding_window", 0)
                             : family.window;
  family.read(config, window, model);
  ReadRotaries(config, family.name, model);
  config.RequireAllRead(IsIdle);
  return model;
}

}  // namespace liteconv::huggingface
