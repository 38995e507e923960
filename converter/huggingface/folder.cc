#include "converter/huggingface/folder.h"

#include "converter/huggingface/chat_template.h"
#include "converter/huggingface/decoder.h"
#include "converter/huggingface/splitting.h"
#include "converter/huggingface/tokenizer.h"
#include "converter/support/paths.h"
#include "ir/types/axes.h"

namespace liteconv::huggingface {
namespace {

constexpr const char* kTokenizer = "tokenizer.json";

// Runs `read` on a file of the folder, and names that in a refusal.
template <typename Read>
auto FromFile(Files& files, const std::string& folder, const char* name, const Read& read) {
  return InContext([&] { return name; }, [&] { return read(files.Read(PathIn(folder, name))); });
}

bool Holds(Files& files, const std::string& folder, const char* name) {
  return files.KindOf(PathIn(folder, name)) != Files::Kind::kAbsent;
}

// The same for a JSON file that may be absent, and then has no fields.
void FromOptionalJson(Files& files, const std::string& folder, const char* name,
                      const std::function<void(Fields)>& read) {
  if (!Holds(files, folder, name)) return read({});
  FromFile(files, folder, name, [&](const Bytes& file) { read(Fields::Parse(file.text())); });
}

Tokenizer ReadTokenizer(Files& files, const std::string& folder, int64_t vocabulary) {
  Require(Holds(files, folder, kTokenizer), Code::kUnreadableFile, "the folder has no ", kTokenizer,
          Advice("download it, or save the model's AutoTokenizer there with save_pretrained()"));
  return FromFile(files, folder, kTokenizer,
                  [&](const Bytes& file) { return Tokenizer(file.text(), vocabulary); });
}

int64_t ChooseContext(const Architecture& model, std::optional<int64_t> wanted) {
  constexpr int64_t kDefault = 1024;
  const int64_t longest =
      std::min(model.rotary.longest_context, model.local_rotary.longest_context);
  const int64_t context = wanted.value_or(std::min({kDefault, model.most_positions, longest}));
  const auto require_within = [&](int64_t limit, const char* reason) {
    Require(context <= limit, Code::kOptionMismatch, Setting{Option::kContext, Cat(context)},
            " is over ", limit, reason);
  };
  require_within(model.most_positions, ", the model's max_position_embeddings");
  require_within(
      longest,
      ", beyond which the model changes the rotary code of positions that are already cached");
  return context;
}

// By the names that a template has for them.
void AddSpecialTokens(Fields fields, std::map<std::string, std::string>& tokens) {
  for (const char* name : {"bos_token", "eos_token", "pad_token", "unk_token"}) {
    if (const Json* token = fields.Find(name)) {
      tokens[name] = token->is_object() ? fields.Object(name).Text("content") : fields.Text(name);
    }
  }
}

// There may be several, each with a name.
std::string TemplateIn(Fields settings) {
  const Json* given = settings.Find("chat_template");
  if (given == nullptr || !given->is_array()) return settings.Text("chat_template", "");
  for (Fields named : settings.Objects("chat_template")) {
    if (named.Text("name") == "default") return named.Text("template");
  }
  return "";
}

// The fallbacks are those of transformers.
std::optional<bundle::Sampling> SamplingIn(Fields settings, int64_t vocabulary) {
  if (!settings.Flag("do_sample")) return std::nullopt;
  const int64_t top_k = settings.Count("top_k", 50);
  return bundle::Sampling{top_k == 0 ? vocabulary : std::min(top_k, vocabulary),
                          std::min(settings.Positive("top_p", 1), 1.0),
                          settings.Positive("temperature", 1)};
}

Ints EncodeFile(Tokenizer& tokenizer, const Bytes& file) {
  // That holds many more tokens than are used.
  constexpr size_t kMostBytes = 1 << 20;
  RequireNoUtf16(file.text());
  Require(file.text().substr(0, kMostBytes).find('\0') == std::string::npos, Code::kBadSamples,
          "this is no plain text, which a language model needs");
  std::string_view head = file.text();
  // A byte that starts with the bits 10 continues a character.
  size_t length = std::min(head.size(), kMostBytes);
  while (length > 0 && length < head.size() && (static_cast<uint8_t>(head[length]) >> 6U) == 2)
    --length;
  const std::string text = AsPlainText(head.substr(0, length));
  CharactersOf(text);
  return InContext([] { return kTokenizer; }, [&] { return tokenizer.Encode(text); });
}

}  // namespace

Folder::Folder(const Source& source, const ImportOptions& options, bool for_integers)
    : files_(source.files), path_(FolderOf(source.path)), config_(source.content) {
  Require(options.inputs.empty() && options.outputs.empty() && options.shapes.empty() &&
              options.allow_empty.empty(),
          Code::kOptionMismatch, "a language model's inputs and outputs are fixed, but for ",
          Option::kContext);
  Architecture model = InContext([] { return "config.json"; },
                                 [&] { return ReadArchitecture(Fields::Parse(config_.text())); });
  const int64_t context = ChooseContext(model, options.context);
  decoder_ = std::make_unique<Decoder>(std::move(model), Weights(files_, path_), context);
  if (for_integers) decoder_->BalanceOutliers();
}

Folder::~Folder() = default;

List<std::string> Folder::UnwantedRules() {
  return {"fuse-distant-scale", "fuse-input-scale", "fuse-output-scale", "transpose-into-weights",
          "transpose-as-swap"};
}

int64_t Folder::context() const { return decoder_->context(); }

int64_t Folder::cache_bytes() const {
  const Architecture& model = decoder_->architecture();
  return ElementCount({2, model.windows.size(), model.groups, model.head_size, context()}) *
         ByteWidth(DType::kF32);
}

// The runtime cuts a prompt into these lengths. A part costs as much when it is not full, and has
// to fit into what is left of the context.
Model Folder::Import() {
  Model model;
  for (const int64_t length : {128, 32}) {
    if (length < context()) model.AddSignature(decoder_->Prefill(length));
  }
  if (model.graphs.empty()) model.AddSignature(decoder_->Prefill((context() + 1) / 2));
  model.AddSignature(decoder_->Decode());
  return model;
}

bundle::Chat Folder::ReadChat() const {
  const int64_t vocabulary = decoder_->architecture().vocabulary;
  const Tokenizer tokenizer = ReadTokenizer(files_, path_, vocabulary);
  bundle::Chat chat{.tokenizer = files_.Read(PathIn(path_, kTokenizer)), .context = context()};
  std::set<int64_t> stops;
  const auto add_stops = [&](Fields settings) {
    for (const int64_t id : settings.Counts("eos_token_id")) {
      if (id >= vocabulary) settings.RefuseField("eos_token_id", Cat("below ", vocabulary));
      stops.insert(id);
    }
  };
  FromOptionalJson(files_, path_, "config.json", add_stops);
  FromOptionalJson(files_, path_, "generation_config.json", [&](const Fields& settings) {
    add_stops(settings);
    chat.sampling = SamplingIn(settings, vocabulary);
  });
  std::map<std::string, std::string> tokens;
  std::string given;
  FromOptionalJson(files_, path_, "special_tokens_map.json",
                   [&](const Fields& map) { AddSpecialTokens(map, tokens); });
  FromOptionalJson(files_, path_, "tokenizer_config.json", [&](const Fields& settings) {
    AddSpecialTokens(settings, tokens);
    given = TemplateIn(settings);
  });
  if (Holds(files_, path_, "chat_template.jinja")) {
    given = FromFile(files_, path_, "chat_template.jinja", [](const Bytes& file) {
      RequireNoUtf16(file.text());
      CharactersOf(file.text());
      return AsPlainText(file.text());
    });
  }
  if (const auto id = tokenizer.IdOf(tokens["eos_token"])) stops.insert(*id);
  Require(!stops.empty(), Code::kDamagedFile, "the folder names no token that ends an answer",
          Advice("set eos_token_id in generation_config.json"));
  chat.stop_tokens = Ints::From(stops);

  // The runtime starts each chat with the start token, so the template must not write it too.
  if (given.empty()) {
    if (!tokenizer.prefix().empty()) chat.start_token = tokenizer.prefix()[0];
    return chat;
  }
  if (given.find("bos_token") != std::string::npos) {
    chat.start_token = tokenizer.IdOf(tokens["bos_token"]);
    if (chat.start_token) tokens["bos_token"].clear();
  }
  chat.chat_template = ForRuntime(given, tokens);
  return chat;
}

std::unique_ptr<Graph> Folder::Scorer(int64_t length) {
  Require(length > 0 && length <= context(), Code::kBadSamples, "the text has ", length,
          " tokens, and the context holds 1 to ", context());
  return decoder_->Scorer(length);
}

Tensor Folder::TokensOf(const Bytes& text) const {
  Tokenizer tokenizer = ReadTokenizer(files_, path_, decoder_->architecture().vocabulary);
  return Tensor::Vector(DType::kI32, tokenizer.prefix() + EncodeFile(tokenizer, text));
}

int64_t Folder::passage_length() const { return std::min<int64_t>(256, context()); }

List<Tensor> Folder::PassagesOf(const Bytes& text) const {
  constexpr int64_t kMostPassages = 36;
  Tokenizer tokenizer = ReadTokenizer(files_, path_, decoder_->architecture().vocabulary);
  const Ints ids = EncodeFile(tokenizer, text);
  const int64_t length = std::max<int64_t>(passage_length() - tokenizer.prefix().size(), 1);
  const int64_t whole = ids.size() / length;
  Require(whole > 0, Code::kBadSamples, "the text has ", ids.size(),
          " tokens, and a passage takes ", length,
          Advice("give about 10,000, which is 40 kB of English"));
  const int64_t count = std::min(whole, kMostPassages);
  return Range(count).Map([&](int64_t i) {
    const int64_t first = i * whole / count * length;
    return Tensor::Vector(DType::kI32, tokenizer.prefix() + ids.Sub(first, first + length))
        .Reshaped({1, passage_length()});
  });
}

}  // namespace liteconv::huggingface
