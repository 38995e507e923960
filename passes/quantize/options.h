// What the user and the source decide about integer kernels.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "ir/graph.h"
#include "passes/kernels/platform.h"
#include "passes/quantize/block_weights.h"
#include "passes/quantize/ports.h"

namespace liteconv {

struct IntegerOptions {
  // i8, or i16 with 8-bit weights.
  DType activations = DType::kI8;
  IntegerPorts ports;
  // Lets float layers read i8 weights and quantize their input at run time.
  bool hybrid = false;
  // Lets gathers dequantize the rows that they pick, so that a table can be a layer's weights too.
  bool looks_up_rows = false;
  // Lets normalizations run on integers, where float ops would be slow or leave an accelerator.
  bool integer_normalizations = false;
  // Picks the nodes that must stay in float.
  std::function<bool(const Node&)> keep_float;
  Platform platform;
  // By node name, the plan's reasons for float ops. An empty one needs no mention.
  std::map<std::string, std::string_view> why_float;

  // The graphs of one model share it.
  std::shared_ptr<BlockTypes> block_types = std::make_shared<BlockTypes>();

  bool KeepsFloat(const Node& node) const { return keep_float && keep_float(node); }
};

}  // namespace liteconv
