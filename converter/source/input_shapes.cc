#include "converter/source/input_shapes.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "converter/support/paths.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

// A glob may spell the size's name as the source does, or with underscores as liteconv prints it.
bool Names(std::string glob, const std::string& size) {
  std::ranges::replace_if(
      glob, [](char c) { return c != '*' && !absl::ascii_isalnum(c); }, '_');
  return MatchesGlob(glob, size);
}

}  // namespace

const InputShape* InputShapes::Find(const std::string& input) const {
  for (const InputShape& shape : given_) {
    if (shape.name == input) return &shape;
  }
  return nullptr;
}

void InputShapes::RequireOnly(const List<std::string>& inputs,
                              const List<std::string>& sizes) const {
  for (const InputShape& shape : given_) {
    Require(Find(shape.name) == &shape, Code::kOptionMismatch, Option::kShapes,
            " is given twice for ", Quote(shape.name));
    if (inputs.Contains(shape.name) || sizes.Contains(shape.name)) continue;
    Refuse(Code::kOptionMismatch, Option::kShapes, " names ", Quote(shape.name),
           ", which is not an input (the inputs are ",
           inputs.empty() ? "none" : Join(inputs.Map(Quote), ", "),
           sizes.empty() ? "" : ", and the free sizes " + Join(sizes.Map(Quote), ", "), ')',
           Suggestion(shape.name, inputs + sizes));
  }
}

Dims InputShapes::Resolve(const std::string& input, const std::optional<Dims>& declared) {
  const InputShape* given = Find(input);
  if (given == nullptr) {
    if (declared) return *declared;
    Refuse(Code::kOptionMismatch, "the model does not say what rank the input ", Quote(input),
           " has",
           Advice("give ", Setting{Option::kShapes, input + "=SIZE,SIZE,..."},
                  " with ? for a dynamic size"));
  }
  if (declared && declared->size() != given->sizes.size()) {
    Refuse(Code::kOptionMismatch, Option::kShapes, " gives the input ", Quote(input), " rank ",
           given->sizes.size(), ", but the model declares the shape ", *declared);
  }
  return Range(given->sizes.size()).Map([&](int64_t axis) -> Dim {
    const int64_t size = given->sizes[axis];
    const Dim wanted = size == kDynamicSize ? Unknown(input, axis) : size;
    if (!declared) return wanted;
    const Dim dim = (*declared)[axis];
    if (!dim.is_static()) return size == kDynamicSize ? dim : wanted;
    Require(axis == 0 || dim == wanted, Code::kOptionMismatch, Option::kShapes, " changes axis ",
            axis, " of the input ", Quote(input),
            ", but the model fixes it: the declared shape is ", *declared);
    return wanted;
  });
}

Dim InputShapes::Unknown(const std::string& input, int64_t axis) {
  return SymbolFor({input, axis}, Cat(input, '_', axis));
}

Dim InputShapes::Named(const std::string& name) { return SymbolFor({name, -1}, name); }

Dim InputShapes::SymbolFor(const std::pair<std::string, int64_t>& key, std::string spelling) {
  const auto [entry, is_new] = symbols_.try_emplace(key);
  if (!is_new) return entry->second;
  spelling = ToString(Dim::Symbol(spelling));
  while (const int64_t earlier = spellings_[spelling]++) spelling += Cat('_', earlier + 1);
  const bool may_be_zero =
      allow_empty_.Any([&](const std::string& glob) { return Names(glob, spelling); });
  return entry->second = may_be_zero ? Dim::PossiblyZero(spelling) : Dim::Symbol(spelling);
}

void RequireFreeSizes(const Model& model, const List<std::string>& globs) {
  if (globs.empty()) return;
  Dims sizes;
  for (const auto& graph : model.graphs) {
    for (const Node* input : graph->inputs()) sizes += input->shape();
  }
  const List<std::string> names = SymbolsOf(sizes).Map(
      [](Dim size) { return ToString(size).substr(size.lowest() == 0 ? 1 : 0); });
  for (const std::string& glob : globs) {
    Require(names.Any([&](const std::string& name) { return Names(glob, name); }),
            Code::kOptionMismatch, Option::kAllowEmpty, " names ", Quote(glob),
            ", which is no free size of an input (there are ",
            names.empty() ? "none" : Join(names.Map(Quote), ", "), ')', Suggestion(glob, names));
  }
}

}  // namespace liteconv
