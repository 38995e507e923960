#include "converter/huggingface/tokenizer.h"

#include <queue>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "converter/huggingface/splitting.h"
#include "ir/types/axes.h"

namespace liteconv::huggingface {
namespace {

// The special tokens that come before the text in a post-processor's template.
Ints PrefixOf(Fields processor) {
  Ints prefix;
  for (Fields each : processor.Objects("processors").Inserting(0, processor)) {
    for (Fields piece : each.Objects("single")) {
      if (!piece.Has("SpecialToken")) break;
      const std::string name = piece.Object("SpecialToken").Text("id");
      prefix += each.Object("special_tokens").Object(name).Counts("ids");
    }
  }
  return prefix;
}

// A merge is a list of two tokens, or in older files one string with a space between them.
std::pair<std::string, std::string> PairOf(const Json& merge) {
  if (merge.is_array() && merge.size() == 2 && merge[0].is_string() && merge[1].is_string()) {
    return {merge[0].get<std::string>(), merge[1].get<std::string>()};
  }
  const std::string text = merge.is_string() ? merge.get<std::string>() : "";
  const size_t space = text.find(' ');
  Require(space != std::string::npos, Code::kDamagedFile, "a merge is not a pair of tokens");
  return {text.substr(0, space), text.substr(space + 1)};
}

}  // namespace

Tokenizer::Tokenizer(std::string_view json, int64_t vocabulary)
    : root_(Fields::Parse(json)), model_(root_.Object("model")) {
  ReadVocabulary(vocabulary);
  if (model_.Has("merges")) ReadMerges();
  for (Fields token : root_.Objects("added_tokens")) {
    const AddedToken added{token.Text("content"), token.Count("id"), token.Flag("lstrip"),
                           token.Flag("rstrip")};
    // A text model may share its tokenizer with one that has tokens for images too.
    if (added.text.empty() || added.id >= vocabulary) continue;
    ids_[added.text] = added.id;
    added_[added.text[0]].push_back(added);
  }
  for (auto& [first, tokens] : added_) {
    std::ranges::stable_sort(tokens, std::greater(),
                             [](const auto& token) { return token.text.size(); });
  }
  prefix_ = PrefixOf(root_.Object("post_processor"));
  Require(prefix_.All([&](int64_t id) { return id < vocabulary; }), Code::kDamagedFile,
          "it starts a text with a token that the model lacks");
}

// A Unigram model lists its tokens in order, each with a score.
void Tokenizer::ReadVocabulary(int64_t vocabulary) {
  const Json* tokens = model_.Find("vocab");
  if (tokens == nullptr || !tokens->is_structured() || tokens->empty()) {
    model_.RefuseField("vocab", "a table of tokens");
  }
  const bool is_listed = tokens->is_array();
  for (const auto& [key, value] : tokens->items()) {
    if (is_listed ? !value.is_array() || value.empty() || !value[0].is_string()
                  : !value.is_number_unsigned()) {
      model_.RefuseField("vocab", "a table of tokens");
    }
    const uint64_t id = is_listed ? ids_.size() : value.get<uint64_t>();
    Require(id < static_cast<uint64_t>(vocabulary), Code::kDamagedFile, "it has a token ", id,
            ", but the model only has ", vocabulary, Advice("use the model's own tokenizer"));
    ids_[is_listed ? value[0].get<std::string>() : key] = static_cast<int64_t>(id);
  }
}

void Tokenizer::ReadMerges() {
  int64_t rank = 0;
  for (const Json& merge : *model_.Find("merges")) {
    const auto [left, right] = PairOf(merge);
    const auto id = [&](const std::string& token) {
      const auto found = ids_.find(token);
      if (found == ids_.end()) {
        Refuse(Code::kDamagedFile, "a merge needs ", Quote(token), ", which is no token");
      }
      return found->second;
    };
    merges_.try_emplace({id(left), id(right)}, Merge{rank++, id(left + right)});
  }
}

std::optional<int64_t> Tokenizer::IdOf(const std::string& token) const {
  const auto found = ids_.find(token);
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

const Tokenizer::AddedToken* Tokenizer::AddedTokenAt(std::string_view text) const {
  const auto candidates = added_.find(text[0]);
  if (candidates == added_.end()) return nullptr;
  for (const AddedToken& token : candidates->second) {
    if (text.starts_with(token.text)) return &token;
  }
  return nullptr;
}

// A character without a token becomes its bytes, or else the token for the unknown, or nothing.
Ints Tokenizer::SymbolsOf(const std::string& word) {
  if (const auto whole = IdOf(word); whole && model_.Flag("ignore_merges")) return {*whole};
  Ints symbols;
  for (const std::string& character : CharactersOf(word)) {
    if (const std::optional<int64_t> id = IdOf(character)) {
      symbols.push_back(*id);
    } else if (model_.Flag("byte_fallback")) {
      for (const char byte : character) {
        const auto own = IdOf(absl::StrFormat("<0x%02X>", static_cast<uint8_t>(byte)));
        if (own) symbols.push_back(*own);
      }
    } else if (const auto unknown = IdOf(model_.Text("unk_token", ""))) {
      const bool repeats = !symbols.empty() && symbols.back() == *unknown;
      if (!repeats || !model_.Flag("fuse_unk")) symbols.push_back(*unknown);
    }
  }
  return symbols;
}

// Merges the pair of the lowest rank, and of equal ones the leftmost, until none is left. The
// symbols are a linked list, since a word may be a whole text.
Ints Tokenizer::Merged(Ints symbols) const {
  constexpr int64_t kGone = -1;
  const int64_t end = symbols.size();
  Ints next = Range(1, end + 1);
  Ints previous = Range(-1, end - 1);
  const auto merge_at = [&](int64_t left) -> const Merge* {
    if (left < 0 || next[left] == end) return nullptr;
    const auto found = merges_.find(std::pair(symbols[left], symbols[next[left]]));
    return found == merges_.end() ? nullptr : &found->second;
  };
  using RankAndPlace = std::pair<int64_t, int64_t>;
  std::priority_queue<RankAndPlace, std::vector<RankAndPlace>, std::greater<>> queue;
  const auto offer = [&](int64_t left) {
    if (const Merge* merge = merge_at(left)) queue.emplace(merge->rank, left);
  };
  for (int64_t left = 0; left < end; ++left) offer(left);
  while (!queue.empty()) {
    const auto [rank, left] = queue.top();
    queue.pop();
    const Merge* merge = merge_at(left);
    if (merge == nullptr || merge->rank != rank) continue;
    symbols[left] = merge->result;
    symbols[next[left]] = kGone;
    next[left] = next[next[left]];
    if (next[left] != end) previous[next[left]] = left;
    offer(previous[left]);
    offer(left);
  }
  return symbols.Filter([](int64_t id) { return id != kGone; });
}

Ints Tokenizer::Encode(std::string_view text) {
  Require(model_.Has("merges") && model_.Text("continuing_subword_prefix", "").empty() &&
              model_.Text("end_of_word_suffix", "").empty(),
          Code::kUnsupportedNode, "only a plain byte-pair encoding can cut a text here");
  const List<TextStep> steps =
      ReadSteps(root_.Object("normalizer")) + ReadSteps(root_.Object("pre_tokenizer"));
  Ints ids;
  size_t begin = 0;
  const auto encode_until = [&](size_t end) {
    Words words = end > begin ? Words{std::string(text.substr(begin, end - begin))} : Words();
    for (const TextStep& step : steps) words = step(words, begin == 0);
    for (const std::string& word : words) ids += Merged(SymbolsOf(word));
  };
  for (size_t at = 0; at < text.size();) {
    const AddedToken* token = AddedTokenAt(text.substr(at));
    if (token == nullptr) {
      ++at;
      continue;
    }
    size_t end = at;
    while (token->strips_left && end > begin && absl::ascii_isspace(text[end - 1])) --end;
    encode_until(end);
    ids.push_back(token->id);
    at += token->text.size();
    while (token->strips_right && at < text.size() && absl::ascii_isspace(text[at])) ++at;
    begin = at;
  }
  encode_until(text.size());
  return ids;
}

}  // namespace liteconv::huggingface
