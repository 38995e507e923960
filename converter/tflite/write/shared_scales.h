// Lets the tensors that hold one weight in several signatures share its scales and zero points.
// Those take 12 bytes for each channel, and the format has them in each tensor's own table.
#pragma once

#include "ir/base/list.h"
#include "schema/tflite_generated.h"

namespace liteconv::tflite {

class SharedScales {
 public:
  // Leaves placeholders in the tensors whose vectors an earlier subgraph has.
  void Drop(fb::ModelT& model);
  // Points them at those vectors, in the packed model that starts at `tables`.
  void Link(uint8_t* tables) const;

 private:
  struct Place {
    size_t subgraph, tensor;
  };
  struct Repetition {
    Place copy, original;
  };

  List<Repetition> repetitions_;
};

}  // namespace liteconv::tflite
