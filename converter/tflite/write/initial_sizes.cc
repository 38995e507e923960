#include "converter/tflite/write/initial_sizes.h"

#include "absl/container/flat_hash_set.h"
#include "ir/ops/convolution.h"
#include "ir/types/axes.h"

namespace liteconv::tflite {
namespace {

constexpr int64_t kMostChecks = 200'000;
// Every size up to this is tried, and every pair of sizes up to its root.
constexpr int64_t kDenseRoot = 16;
constexpr int64_t kLargest = 1 << 16;

Dims AllSizes(const Node& node) {
  Dims sizes;
  for (const Value value : node.operands() + node.results()) sizes += value.shape();
  return sizes;
}

// Small sizes, then powers of two, and those that the node itself has.
Ints Candidates(const Node& node) {
  Ints sizes = Range(1, kDenseRoot * kDenseRoot);
  for (int64_t size = kDenseRoot * kDenseRoot; size <= kLargest; size *= 2) sizes.push_back(size);
  return sizes + Sizes(AllSizes(node).Filter(std::mem_fn(&Dim::is_static)));
}

}  // namespace

InitialSizes::InitialSizes(const Graph& graph) : checks_left_(kMostChecks) {
  for (const Node* input : graph.inputs()) {
    if (input->type().rank() > 0) batches_.push_back(input->shape()[0]);
    for (const Dim symbol : SymbolsOf(input->shape())) sizes_[symbol] = 1;
  }
  // Layers repeat, and one of each kind is enough.
  absl::flat_hash_set<std::pair<const Op*, std::vector<Dim>>> seen;
  List<const Node*> fitting;
  for (const Node* node : graph.InOrder()) {
    const Dims sizes = AllSizes(*node);
    if (IsStatic(sizes) || !node->op().evaluate || !node->attrs().subgraphs().empty() ||
        !seen.emplace(&node->op(), sizes).second) {
      continue;
    }
    if (Fits(*node) || Mend(*node, fitting)) fitting.push_back(node);
  }
}

Dim InitialSizes::Substitute(Dim dim) const {
  return dim.Substitute([&](Dim symbol) {
    const auto known = sizes_.find(symbol);
    return known == sizes_.end() ? symbol : known->second;
  });
}

bool InitialSizes::Fits(const Node& node) const {
  const auto substitute = [&](Dim dim) { return Substitute(dim); };
  const auto type_of = [&](Value x) { return Type{x.dtype(), x.shape().Map(substitute)}; };
  const auto is_filled = [&](Dim dim) { return dim == 0 || Substitute(dim).highest() >= 1; };
  try {
    if (!AllSizes(node).All(is_filled)) return false;
    const Types operands = node.operands().Map(type_of);
    // More channels than the weights have would pass for groups.
    if (node.Is(ops::kConv) &&
        !MayEqual(operands[0].shape.back(), operands[1].shape.back() * Groups(node))) {
      return false;
    }
    return AreCompatible(node.op().Infer(operands, node.attrs().Substitute(substitute))[0],
                         type_of(node.result()));
  } catch (const Refusal&) {
    return false;
  }
}

bool InitialSizes::Mend(const Node& node, const List<const Node*>& fitting) {
  const auto before = sizes_;
  const auto fits = [&](const Node* each) { return --checks_left_ > 0 && Fits(*each); };
  const auto works = [&](const Dims& symbols, const Ints& sizes) {
    for (int64_t i = 0; i < symbols.size(); ++i) sizes_[symbols[i]] = sizes[i];
    if (fits(&node) && fitting.All(fits)) return true;
    sizes_ = before;
    return false;
  };
  const Dims all =
      SymbolsOf(AllSizes(node)).Filter([&](Dim symbol) { return sizes_.contains(symbol); });
  const Dims inner = all.Filter([&](Dim symbol) { return !batches_.Contains(symbol); });
  const Ints candidates = Candidates(node);
  for (const Dims& symbols : {inner, all}) {
    for (const int64_t size : candidates) {
      if (symbols.Any([&](Dim symbol) { return works({symbol}, {size}); }) ||
          (symbols.size() > 1 && works(symbols, Ints(symbols.size(), size)))) {
        return true;
      }
    }
    for (const Dim first : symbols) {
      for (const Dim second : symbols.Sub(0, symbols.IndexOf(first))) {
        for (const int64_t i : Range(kDenseRoot * kDenseRoot)) {
          if (works({first, second}, {i / kDenseRoot + 1, i % kDenseRoot + 1})) return true;
        }
      }
    }
  }
  return false;
}

}  // namespace liteconv::tflite
