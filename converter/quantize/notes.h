// Words what quantization found as diagnostics for the user.
#pragma once

#include "converter/quantize/workbench.h"
#include "ir/base/diagnostic.h"
#include "passes/quantize/disparity.h"
#include "passes/quantize/emulation.h"

namespace liteconv {

std::string NameOf(Precision precision);
// Such as "2.5%" for 0.025.
std::string Percent(double fraction);

// `subject` comes first, to tell the signatures of a model apart.
Diagnostic NoteOnError(const std::string& subject, const QuantizationError& error,
                       const List<std::string>& worst_stages);
// All that can be said without samples. `quantized` is what Apply() made of `source`.
Diagnostic NoteOnWeights(const std::string& subject, const Graph& source, const Graph& quantized);
// How many layers have each precision, and which have a higher one than most.
Diagnostic NoteOnPrecisions(const std::string& subject, const Graph& source,
                            const Quantized& quantized);
Diagnostic WarningOfDisparity(const RangeDisparity& disparity);
// What became of the source's weights in blocks.
List<Diagnostic> NotesOnBlocks(const AdaptedBlocks& adapted, bool will_quantize);
// One note for all the nodes that have the same op and reason.
List<Diagnostic> NotesOnFloatOps(const List<FloatOp>& float_ops);

}  // namespace liteconv
