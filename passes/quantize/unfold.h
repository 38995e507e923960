// The inverse of FoldQuantization(). Passes and the evaluator work on plain types, so a graph that
// arrives with quantized ones, as the text form may, has them turned into explicit nodes first.
#pragma once

#include "ir/graph.h"

namespace liteconv {

// What the explicit nodes no longer tell of an unfolded graph.
struct Unfolded {
  bool had_int16_activations = false;
  // Whether a float layer read quantized weights directly.
  bool had_hybrid_layers = false;
  // Whether a `recode` had a quantized type on neither side. Such a graph says that its activations
  // are quantized, but not how.
  bool lacked_scales = false;
  // The types of 4 bits or with blocks that no kernel reads. Their values are kept exactly, but in
  // 8 bits or as floats.
  Types widened;
};

// Makes every type of the graph and its subgraphs plain. A quantized input or output becomes the
// integers that hold it, a stored constant a dequantize, and any other value gets a fake_quant.
Unfolded UnfoldQuantization(Graph& graph);

}  // namespace liteconv
