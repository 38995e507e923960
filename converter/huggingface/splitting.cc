#include "converter/huggingface/splitting.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <utf8proc.h>

#include <array>
#include <cstdlib>

#include "absl/strings/str_replace.h"
#include "ir/base/limits.h"

namespace liteconv::huggingface {
namespace {

// GPT-2's words: a contraction, or letters, digits or signs after at most one space.
constexpr std::string_view kByteLevelWords =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

// A stretch of a word, and whether a pattern matched it.
struct Stretch {
  std::string_view text;
  bool is_match;
};

class Pattern {
 public:
  Pattern(std::string_view text, bool is_literal) {
    int error = 0;
    PCRE2_SIZE position = 0;
    code_.reset(pcre2_compile(
                    reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(),
                    PCRE2_UTF | (is_literal ? PCRE2_LITERAL : PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C),
                    &error, &position, nullptr),
                pcre2_code_free);
    Require(code_ != nullptr, Code::kDamagedFile, Quote(text), " is no regular expression");
  }

  // `word` is valid UTF-8.
  List<Stretch> Cut(std::string_view word) const {
    const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
        pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
    const PCRE2_SIZE* ends = pcre2_get_ovector_pointer(match.get());
    List<Stretch> stretches;
    size_t done = 0;
    while (done < word.size()) {
      const int found =
          pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(word.data()), word.size(), done,
                      PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, match.get(), nullptr);
      if (found == PCRE2_ERROR_NOMATCH) break;
      Require(found >= 0 && done <= ends[0] && ends[0] < ends[1], Code::kOverLimit,
              "a regular expression of the tokenizer takes too long on this text");
      if (ends[0] > done) stretches.push_back({word.substr(done, ends[0] - done), false});
      stretches.push_back({word.substr(ends[0], ends[1] - ends[0]), true});
      done = ends[1];
    }
    if (done < word.size()) stretches.push_back({word.substr(done), false});
    return stretches;
  }

 private:
  std::shared_ptr<pcre2_code> code_;
};

Pattern PatternOf(Fields& step) {
  Fields pattern = step.Object("pattern");
  const bool is_literal = pattern.Has("String");
  return {pattern.Text(is_literal ? "String" : "Regex"), is_literal};
}

TextStep ForEachWord(std::function<std::string(const std::string&)> change) {
  return [change = std::move(change)](const Words& words, bool /*is_first*/) {
    return words.Map(change);
  };
}

// `behavior` says what becomes of the matches.
TextStep Splitting(const Pattern& pattern, const std::string& behavior, bool inverts = false) {
  const Words known = {"Isolated", "Removed", "MergedWithPrevious", "MergedWithNext"};
  Require(known.Contains(behavior), Code::kUnsupportedNode, "the behavior ", Quote(behavior),
          " is not supported");
  return [=](const Words& words, bool /*is_first*/) {
    Words parts;
    for (const std::string& word : words) {
      std::optional<bool> last_matched;
      for (const auto& [text, found] : pattern.Cut(word)) {
        const bool matches = found != inverts;
        const bool joins = last_matched == !matches &&
                           behavior == (matches ? "MergedWithPrevious" : "MergedWithNext");
        last_matched = matches;
        if (joins) {
          parts.back() += text;
        } else if (!matches || behavior != "Removed") {
          parts.emplace_back(text);
        }
      }
    }
    return parts;
  };
}

// Gives each byte a printable character: its own, or else the next from U+0100 on.
std::string AsByteCharacters(const std::string& word) {
  static const std::array<std::string, 256> characters = [] {
    std::array<std::string, 256> all;
    for (int byte = 0, spare = 256; byte < 256; ++byte) {
      const bool is_printable = (byte > ' ' && byte < 0x7f) || (byte > 0xa0 && byte != 0xad);
      std::array<utf8proc_uint8_t, 4> bytes{};
      const auto length = utf8proc_encode_char(is_printable ? byte : spare++, bytes.data());
      all.at(byte).assign(bytes.begin(), bytes.begin() + length);
    }
    return all;
  }();
  std::string spelt;
  for (const char byte : word) spelt += characters.at(static_cast<uint8_t>(byte));
  return spelt;
}

List<TextStep> ByteLevel(Fields& step) {
  List<TextStep> steps;
  if (step.Flag("add_prefix_space", true)) {
    steps.push_back(ForEachWord(
        [](const std::string& word) { return word.starts_with(' ') ? word : ' ' + word; }));
  }
  if (step.Flag("use_regex", true))
    steps.push_back(Splitting({kByteLevelWords, false}, "Isolated"));
  return steps + List<TextStep>{ForEachWord(AsByteCharacters)};
}

// SentencePiece's way: a sign stands for each space, and for the start of the text.
List<TextStep> Metaspace(Fields& step) {
  const std::string sign = step.Text("replacement");
  const std::string scheme =
      step.Text("prepend_scheme", step.Flag("add_prefix_space", true) ? "always" : "never");
  const TextStep mark = [=](Words words, bool is_first) {
    for (std::string& word : words) {
      absl::StrReplaceAll({{" ", sign}}, &word);
      const bool starts =
          scheme == "always" || (scheme == "first" && std::exchange(is_first, false));
      if (starts && !word.starts_with(sign)) word.insert(0, sign);
    }
    return words;
  };
  if (!step.Flag("split", true)) return {mark};
  return {mark, Splitting({sign, true}, "MergedWithNext")};
}

TextStep Composing(bool merges_compatible) {
  return ForEachWord([=](const std::string& word) {
    const auto options = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE |
                                                        (merges_compatible ? UTF8PROC_COMPAT : 0));
    utf8proc_uint8_t* composed = nullptr;
    const auto length = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(word.data()),
                                     std::ssize(word), &composed, options);
    const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(composed, std::free);
    Require(length >= 0, utf8proc_errmsg(length));
    return std::string(composed, composed + length);
  });
}

List<TextStep> StepsOf(Fields step, int64_t depth) {
  Require(depth < limits::kNesting, Code::kOverLimit, "its steps nest too deeply");
  if (step.json().empty()) return {};
  const std::string kind = step.Text("type");
  if (kind == "Sequence") {
    List<TextStep> steps;
    for (const Fields& each : step.Objects("normalizers") + step.Objects("pretokenizers")) {
      steps += StepsOf(each, depth + 1);
    }
    return steps;
  }
  if (kind == "ByteLevel") return ByteLevel(step);
  if (kind == "Metaspace") return Metaspace(step);
  if (kind == "NFC" || kind == "NFKC") return {Composing(kind == "NFKC")};
  if (kind == "Split")
    return {Splitting(PatternOf(step), step.Text("behavior"), step.Flag("invert"))};
  if (kind == "Digits") {
    return {
        Splitting({step.Flag("individual_digits") ? R"(\p{N})" : R"(\p{N}+)", false}, "Isolated")};
  }
  if (kind == "Prepend") {
    return {ForEachWord(
        [front = step.Text("prepend")](const std::string& word) { return front + word; })};
  }
  Require(kind == "Replace", Code::kUnsupportedNode, "the step ", Quote(kind), " is not supported");
  return {ForEachWord(
      [pattern = PatternOf(step), content = step.Text("content")](const std::string& word) {
        std::string replaced;
        for (const auto& [text, is_match] : pattern.Cut(word))
          replaced += is_match ? content : text;
        return replaced;
      })};
}

}  // namespace

List<TextStep> ReadSteps(Fields step) { return StepsOf(std::move(step), 0); }

Words CharactersOf(std::string_view text) {
  Words characters;
  for (size_t done = 0; done < text.size(); done += characters.back().size()) {
    utf8proc_int32_t code = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(&text[done]),
                                         std::ssize(text.substr(done)), &code);
    Require(length > 0, Code::kBadSamples, "byte ", done, " is not UTF-8",
            Advice("give a plain text, saved as UTF-8"));
    characters.emplace_back(text.substr(done, length));
  }
  return characters;
}

}  // namespace liteconv::huggingface
