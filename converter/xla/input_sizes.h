// The sizes of a program's inputs. StableHLO only says which are free. What the user called them,
// and which are the same, shows in the arithmetic and the assertions that JAX puts first.
#pragma once

#include "converter/source/import_options.h"
#include "converter/xla/ports.h"

namespace liteconv::xla {

// A shape for each of `inputs`. One of ImportOptions::shapes may name an input or a free size.
List<Dims> InputSizes(const Program& program, const List<Port>& inputs,
                      const ImportOptions& options);

}  // namespace liteconv::xla
