#include "converter/source/shape_advice.h"

#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"

namespace liteconv {
namespace {

// Dynamic sizes become capitals, for the user to fill in.
Setting ShapeToGive(const Node& input) {
  const auto spell = [](Dim dim) {
    return absl::AsciiStrToUpper(absl::StripPrefix(ToString(dim), "?"));
  };
  return {Option::kShapes, Cat(input.name(), '=', Join(input.shape().Map(spell), ","))};
}

Advice HowToFix(const FreeSizes& sizes, const List<Node*>& inputs) {
  const auto symbols = List<std::string>::From(sizes.symbols);
  const auto is_of_input = [&](const std::string& symbol) {
    return inputs.Any([&](const Node* input) {
      return input->shape().Any([&](Dim size) { return ToString(size) == symbol; });
    });
  };
  if (sizes.depend_on_values && !symbols.All(is_of_input)) {
    return Advice("that size is computed at run time, so ", Option::kShapes,
                  " only helps if shapes alone decide it");
  }
  const List<Node*> dynamic = inputs.Filter([](Node* input) { return !IsStatic(input->shape()); });
  const List<Node*> named = dynamic.Filter([&](Node* input) {
    return SymbolsOf(input->shape()).Any([&](Dim each) {
      return symbols.Contains(ToString(each));
    });
  });
  // Signatures may share an input's name.
  std::map<std::string, Setting> shapes;
  for (const Node* input : named.empty() ? dynamic : named)
    shapes[input->name()] = ShapeToGive(*input);
  Message settings;
  for (const auto& [name, shape] : shapes) settings.Append(Message(' ', shape));
  return settings.empty() ? Advice() : Advice("give", settings);
}

}  // namespace

void AdvisingShapes(const Model& model, const std::function<void()>& work) {
  try {
    work();
  } catch (const Refusal& refusal) {
    const Diagnostic& diagnostic = refusal.diagnostic();
    if (!diagnostic.free_sizes) throw;
    List<Node*> inputs;
    for (const auto& graph : model.graphs) inputs = inputs + graph->inputs();
    Refuse(diagnostic, HowToFix(*diagnostic.free_sizes, inputs));
  }
}

}  // namespace liteconv
