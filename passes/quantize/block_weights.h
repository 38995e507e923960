// Weights with a scale for each block of a row. Through the passes they are a dequantize like any
// other, whose scales are a view that repeats each block's.
#pragma once

#include <unordered_map>

#include "ir/graph.h"
#include "passes/kernels/platform.h"

namespace liteconv {

// Whether the value is a quantized constant whose scales vary along several axes.
bool HasBlocks(Value weights);
// Whether the node gathers rows of a matrix that are long enough to have scales of their own.
bool PicksRows(const Node& node);

// Gives weights in blocks their quantized type. A large model has so many scales that its
// signatures have to share them.
class BlockTypes {
 public:
  // No value unless they have the kernels' form.
  Value Store(Value weights);

 private:
  // By the hash of the scales' view.
  std::unordered_multimap<size_t, std::pair<Tensor, SharedQuantization>> known_;
};

struct AdaptedBlocks {
  // How many dense layers keep their 4 bits.
  int64_t layers = 0;
  // The nodes whose weights became plain floats, by the reason.
  std::map<std::string, List<std::string>> widened;
};

// Brings a source's weights in blocks into the kernels' form: i4 around zero, with positive scales
// in f16. What zero points and negative scales add to each block becomes a term of its own. The
// graph has to be legalized again afterwards.
void AdaptBlocks(Graph& graph, const Platform& platform, AdaptedBlocks& adapted);

}  // namespace liteconv
