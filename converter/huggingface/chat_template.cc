#include "converter/huggingface/chat_template.h"

#include <regex>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace liteconv::huggingface {
namespace {

// It ends in an empty expression, since a line break after a statement would be dropped.
constexpr const char* kJoinParts = R"(
{%- set joined = namespace(messages=[]) -%}
{%- for message in messages -%}
  {%- set content = message.content -%}
  {%- if content is defined and content is not none and content is not string -%}
    {%- set parts = [content] if content is mapping else content -%}
    {%- set message = dict(message, content=parts | map(attribute="text") | select | join) -%}
  {%- endif -%}
  {%- if message.role == "model" -%}
    {%- set message = dict(message, role="assistant") -%}
  {%- endif -%}
  {%- set joined.messages = joined.messages + [message] -%}
{%- endfor -%}
{%- set messages = joined.messages -%}
{{- "" }})";

// The runtime edits a template's source with patterns, so a token must not look like code.
std::string StringLiteral(const std::string& text) {
  std::string literal = "\"";
  for (const char c : text) {
    const bool is_plain = (static_cast<uint8_t>(c) >= ' ' &&
                           std::string_view("\"\\.{}%").find(c) == std::string::npos);
    literal += is_plain ? std::string(1, c) : absl::StrFormat("\\u%04x", c);
  }
  return literal + '"';
}

// Before each turn the runtime renders the chat so far, without a prompt for the answer, and fails
// unless the whole chat starts with that text. These are the ways in which templates mark the end
// of a finished chat. Neither changes the text that asks for an answer.
std::string GrowingOnly(std::string chat_template) {
  const std::regex final_stop(
      R"((add_generation_prompt\s{0,9}-?%\}[^%]{0,200})\{%-?\s{0,9}else\s{0,9}-?%\}\s{0,99})"
      R"(\{\{-?\s{0,9}eos_token\s{0,9}-?\}\})");
  chat_template = std::regex_replace(chat_template, final_stop, "$1");
  const std::string last_reasoning = "if loop.index0 > ns.last_query_index";
  return absl::StrReplaceAll(chat_template,
                             {{last_reasoning, last_reasoning + " and add_generation_prompt"}});
}

}  // namespace

std::string ForRuntime(const std::string& chat_template,
                       const std::map<std::string, std::string>& variables) {
  std::string start;
  for (const auto& [name, text] : variables) {
    start += "{%- set " + name + " = " + StringLiteral(text) + " -%}";
  }
  return start + kJoinParts + GrowingOnly(chat_template);
}

}  // namespace liteconv::huggingface
