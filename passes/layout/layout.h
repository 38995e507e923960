// Removing transposes. Importers spell every change of layout out; nothing here guesses one.
#pragma once

#include "passes/options.h"
#include "passes/rule.h"

namespace liteconv {

// Transposes that merge, cancel or are reshapes.
Rules TransposeRules();
// Transposes that vanish into matrix products, weights and reductions.
Rules AbsorbTransposeRules();
// Several moves of whole rows as one.
Rules RowMoveRules();

enum class Direction { kTowardsEnd, kTowardsBeginning };
// Moves transposes one op at a time, as long as no more bytes are transposed. Once ops have the
// layout of their kernels, `keep_kernel_layouts` leaves them in it.
Rules MoveTransposeRules(Direction direction, bool keep_kernel_layouts);

inline constexpr std::string_view kChooseLayouts = "choose-layouts";
// Gives regions of permutable ops the layout that transposes the fewest bytes. The transposes that
// it adds cancel under TransposeRules(), which have to run before the next call. False if nothing
// changed.
bool ChooseLayouts(Graph& graph);

// Makes the inputs and outputs that convolutions or pools show to be channels-first channels-last.
// It reads the transposes that importers write, so it runs before anything else.
void MakeInterfaceChannelsLast(Graph& graph);

}  // namespace liteconv
