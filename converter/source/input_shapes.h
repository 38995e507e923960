// The shapes of a graph's inputs: what the source declares, refined by those that the user gives.
#pragma once

#include <optional>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "converter/source/import_options.h"
#include "ir/model.h"

namespace liteconv {

class InputShapes {
 public:
  explicit InputShapes(List<InputShape> given, List<std::string> allow_empty = {})
      : given_(std::move(given)), allow_empty_(std::move(allow_empty)) {}

  // Refuses a shape for anything but one of `inputs` or of the named `sizes`, and two for the same.
  void RequireOnly(const List<std::string>& inputs, const List<std::string>& sizes = {}) const;
  bool IsGiven(const std::string& input) const { return Find(input) != nullptr; }

  // `declared` is empty if even the rank is unknown. The user may change a fixed batch, but no
  // other fixed size.
  Dims Resolve(const std::string& input, const std::optional<Dims>& declared);

  // A dynamic size that only this axis of this input has.
  Dim Unknown(const std::string& input, int64_t axis);
  // A dynamic size that the source calls `name` wherever it occurs.
  Dim Named(const std::string& name);

 private:
  const InputShape* Find(const std::string& input) const;
  Dim SymbolFor(const std::pair<std::string, int64_t>& key, std::string spelling);

  List<InputShape> given_;
  List<std::string> allow_empty_;
  absl::flat_hash_map<std::pair<std::string, int64_t>, Dim> symbols_;
  // How often each spelling was asked for; different names can be spelt alike.
  absl::flat_hash_map<std::string, int64_t> spellings_;
};

// Refuses a glob of ImportOptions::allow_empty that matches no free size of the model's inputs.
void RequireFreeSizes(const Model& model, const List<std::string>& globs);

}  // namespace liteconv
