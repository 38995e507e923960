// Tensors that a checkpoint holds in pieces, as it does partitioned variables.
#pragma once

#include "ir/constants/tensor.h"

namespace liteconv::tensorflow {

struct Piece {
  // Where it lies in the whole.
  Ints starts;
  Tensor values;
};

// The key of a piece in the index. A length of -1 stands for a whole axis.
std::string KeyOfPiece(const std::string& key, const Ints& starts, const Ints& lengths);
// Refuses pieces that do not fill those sizes.
Tensor Joined(const List<Piece>& pieces, const Ints& sizes);
// `part` is like "100 8 50,25:-": the whole's sizes, and a start and a length for each axis.
Tensor PartOf(const Tensor& whole, const std::string& part);

}  // namespace liteconv::tensorflow
