// A whole model. Importers return one, each stage takes one, and the writer needs nothing else.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "ir/base/bytes.h"
#include "ir/graph.h"

namespace liteconv {

// A way to call the model.
struct Signature {
  std::string key;
  // The position among the model's graphs. Several signatures may share one.
  int64_t graph;
};

struct MetadataEntry {
  std::string name;
  Bytes bytes;
};

// What a model carries for apps and tools, besides its graphs.
struct Metadata {
  List<MetadataEntry> entries;
  // Bytes that end in a zip archive of attached files, such as labels. Empty if there is none.
  Bytes archive;
  // The names of the classes, if the source has them in a form of its own.
  List<std::string> labels;
  // What the source says that the model divides pixels of 0 to 255 by.
  std::optional<double> pixel_divisor;
};

// How a quantized source ran its layers, which its graphs do not say. The result runs them so too.
struct SourceKernels {
  // With 16-bit activations.
  bool int16 = false;
  // On floats, with 8-bit weights and an input that is quantized at run time.
  bool hybrid = false;
};

struct Model {
  // Those that signatures call. A subgraph belongs to the node that runs it.
  List<std::unique_ptr<Graph>> graphs;
  List<Signature> signatures;
  Metadata metadata;
  SourceKernels source_kernels;
  // Whether the file hands its variables to the app as inputs and outputs, or keeps them inside.
  bool has_explicit_state = false;

  // Adds a graph, and a signature that has the graph's name as its key.
  Graph& AddSignature(std::unique_ptr<Graph> graph);
  Graph& GraphOf(const Signature& signature) const { return *graphs[signature.graph]; }
  List<std::string> keys() const;
  // Those of all graphs. Graphs share the variables that have one name.
  List<Variable> variables() const;

  // Makes signatures with equivalent graphs share one, as when Keras exports a function under two
  // keys.
  void MergeEqualGraphs();

  // Shares no graph with this model, but all weights.
  Model Clone() const;
};

}  // namespace liteconv
