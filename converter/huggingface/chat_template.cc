#include "converter/huggingface/chat_template.h"

#include "absl/strings/str_format.h"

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

}  // namespace

std::string ForRuntime(const std::string& chat_template,
                       const std::map<std::string, std::string>& variables) {
  std::string start;
  for (const auto& [name, text] : variables) {
    start += "{%- set " + name + " = " + StringLiteral(text) + " -%}";
  }
  return start + kJoinParts + chat_template;
}

}  // namespace liteconv::huggingface
