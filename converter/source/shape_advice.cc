#include "converter/source/shape_advice.h"

#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"

namespace liteconv {
namespace {

List<std::string> Words(const std::string& text) {
  return List<std::string>::From(
      std::vector<std::string>(absl::StrSplit(text, absl::ByAnyChar(" ,;:()[]+-*"))));
}

// Dynamic sizes become capitals, for the user to fill in.
std::string Flag(const Node& input) {
  const auto spell = [](Dim dim) { return absl::AsciiStrToUpper(ToString(dim)); };
  return Cat("--shape ", input.name(), '=', Join(input.shape().Map(spell), ","));
}

std::string Advice(const std::string& refusal, const List<Node*>& inputs) {
  const size_t cause = refusal.find("needs a fixed size");
  if (cause == std::string::npos) return "";
  const List<std::string> words = Words(refusal.substr(cause));
  if (words.Any([](const std::string& word) { return word.starts_with('?'); })) {
    return "; that size is computed at run time, so --shape only helps if shapes alone decide it";
  }
  const List<Node*> dynamic = inputs.Filter([](Node* input) { return !IsStatic(input->shape()); });
  const List<Node*> named = dynamic.Filter([&](Node* input) {
    return SymbolsOf(input->shape()).Any([&](Dim each) { return words.Contains(ToString(each)); });
  });
  // Signatures may share an input's name.
  std::map<std::string, std::string> flags;
  for (const Node* input : named.empty() ? dynamic : named) flags[input->name()] = Flag(*input);
  std::string advice;
  for (const auto& [name, flag] : flags) advice += ' ' + flag;
  return advice.empty() ? "" : "; give" + advice;
}

}  // namespace

void AdvisingShapes(const Module& module, const std::function<void()>& work) {
  try {
    work();
  } catch (const Refusal& refusal) {
    List<Node*> inputs;
    for (const auto& graph : module) inputs = inputs + graph->inputs();
    Refuse(refusal.what(), Advice(refusal.what(), inputs));
  }
}

}  // namespace liteconv
