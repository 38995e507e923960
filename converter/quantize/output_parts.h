// An output may hold things of very different ranges, as a detector's boxes and scores. The wide
// ones would hide any error in the narrow ones, so each part is judged on its own.
#pragma once

#include <string>

#include "ir/constants/tensor.h"

namespace liteconv {

struct OutputPart {
  // The positions along one axis. None for the whole output.
  int64_t axis = 0;
  Ints channels;

  Tensor Of(const Tensor& output) const;
  // Such as " (channels 4 to 83 of axis 1)". Empty for the whole output.
  std::string Label() const;
};

// From the right values of one output in several runs: its wide and its narrow part, or the whole.
List<OutputPart> PartsOf(const List<Tensor>& runs);

}  // namespace liteconv
