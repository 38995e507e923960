// The sizes of a program's inputs. StableHLO only says which are free. What the user called them,
// and which are the same, shows in the arithmetic and the assertions that JAX puts first.
#pragma once

#include "converter/source/import_options.h"
#include "converter/xla/ports.h"

namespace liteconv::xla {

struct InputSize {
  // As the graph declares it, with a symbol for each free size.
  Dims declared;
  // As the program computes with it, where it knows one size to follow from others.
  Dims related;
};

// For each of `inputs`. One of ImportOptions::shapes may name an input or a free size.
List<InputSize> InputSizes(const Program& program, const List<Port>& inputs,
                           const ImportOptions& options);

}  // namespace liteconv::xla
