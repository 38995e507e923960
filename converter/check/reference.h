// Inputs, the right outputs for them, and which rewrite makes a graph miss those.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "converter/check/tolerance.h"
#include "passes/options.h"

namespace liteconv {

// For each run, one tensor per data input or data output.
using Runs = List<List<Tensor>>;

struct Reference {
  Runs inputs, outputs;
  List<std::string> input_names, output_names;
  // One per output.
  List<Tolerance> tolerances;
  // A user's own tolerance, which replaces those.
  std::optional<double> fixed_fraction;
  // Seeded inputs may lie outside an op's domain, where the result is up to the kernel.
  bool finite_only = false;
  // If set, no other output is compared.
  std::optional<std::string> only_output;

  // Tolerable if every output is. The text is about the others, or else about all.
  Difference DifferenceOf(const Runs& actual) const;
};

List<std::string> NamesOf(const List<Node*>& nodes);
// The runs follow each other, and have no tensors for variables.
Runs EvaluateAll(const Graph& graph, const Runs& inputs);

// What `graph` computes from `inputs`, or from seeded inputs if there are none.
Reference RecordReference(const Graph& graph, const Runs& inputs = {});

using Pipeline = std::function<void(Graph&, const PassOptions&)>;

// The rule or pass that makes `graph` miss the reference, and by how much; empty if none does.
Message BlameRewrite(const Graph& graph, const Pipeline& pipeline, PassOptions options,
                     const Reference& reference);

}  // namespace liteconv
