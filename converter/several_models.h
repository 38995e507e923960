// Joins several models into one, of which each is a signature.
#pragma once

#include "converter/source/format.h"
#include "converter/source/import_options.h"
#include "ir/model.h"

namespace liteconv {

struct KeyedSource {
  // Empty to keep the source's own keys.
  std::string key;
  Source source;
};

// A source with several graphs gets a key for each, such as KEY_predict. A tensor's name in
// `options` is for the model that it starts with, as in KEY/NAME, or else for all that have such a
// tensor.
Model ImportModels(const List<KeyedSource>& sources, const ImportOptions& options);

}  // namespace liteconv
