// Instruction selection, from the outputs backwards. A kernel may cover several nodes: an op and
// its activation, or all the slices of a split. The IR stays free of such fused forms.
#pragma once

#include <optional>

#include "absl/container/flat_hash_map.h"
#include "converter/tflite/kernel.h"
#include "passes/kernels/platform.h"

namespace liteconv::tflite {

struct Schedule {
  // In the order in which they run.
  List<Kernel> kernels;
  // A scalar for each size that is passed in.
  Values passed_sizes;
};

// The kernels that compute the graph's outputs. Adds the constants that they take to the graph,
// which must be legalized. Only a subgraph has `passed_sizes`. The inputs and outputs `inside` are
// read from variables and assigned to them, and so are no ports of the file.
Schedule SelectKernels(Graph& graph, const Platform& platform,
                       const std::optional<Dims>& passed_sizes = {},
                       const List<Node*>& inside = {});

// By tensor and axis, once it is known: the UNPACK or SPLIT that gives all the slices along that
// axis, or nothing. There may be thousands of slices, and each would search the others again.
using Cuts = absl::flat_hash_map<std::pair<Value, int64_t>, std::optional<Kernel>>;

// The different numbers of elements that a graph's tensors have, once they were needed.
using ElementCounts = std::optional<Dims>;

// The families. Each is empty for a node that is not its own.
std::optional<Kernel> SelectArithmetic(const Node& node, const Platform& platform);
std::optional<Kernel> SelectControlFlow(const Node& node);
std::optional<Kernel> SelectSearch(const Node& node);
std::optional<Kernel> SelectNoise(const Node& node);
std::optional<Kernel> SelectMovement(const Node& node, const Platform& platform);
std::optional<Kernel> SelectSlicing(const Node& node, const Platform& platform, Cuts& cuts);
// Sizes at run time, computed from the inputs' shapes.
Kernel SelectDims(const Node& dims, ElementCounts& counts);
Kernel SelectShape(Value of, Value result);
Kernel SelectBroadcast(const Node& broadcast, const Platform& platform);
// A large constant that only repeats a small one is broadcast at run time, unless it is a weight.
std::optional<Kernel> SelectRepeatedConstant(const Node& constant, const Platform& platform);
// A BROADCAST_TO that computes the result of `node` from `x`.
Kernel BroadcastTo(Value x, const Node& node);
// Fuses the clamp into the op before it where that op's kernel allows it.
Kernel SelectClamp(const Node& clamp, const Platform& platform);
// For a node whose builtin can fuse an activation.
Kernel SelectActivated(const Node& node, fb::ActivationFunctionType activation,
                       const Platform& platform);

// Whether a builtin that covers other nodes may be chosen for the type that `value` is stored in.
bool Covers(Builtin code, Value value, const Platform& platform);

}  // namespace liteconv::tflite
