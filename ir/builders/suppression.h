// Non-max suppression as ONNX and TensorFlow define it. A box is two opposite corners. Of equal
// scores the first wins, and a box without area overlaps nothing.
#pragma once

#include "ir/graph.h"

namespace liteconv {

struct Suppression {
  // Scalars: how many boxes to keep at most, the intersection over union with a kept box above
  // which a box is dropped, and the score that a box has to exceed.
  Value most, overlap, score;
};

struct Survivors {
  // As i32, best first. Past `count`, they are of any box.
  Value indices;
  Value count;
  // Only from SuppressSoftly().
  Value scores;

  // Which of `indices` count.
  Value Mask() const;
};

// Of boxes [n, 4] and scores [n].
Survivors Suppress(Value boxes, Value scores, const Suppression& settings);
// For each class of each image, of boxes [batch, 1 or classes, n, 4] and scores [batch, classes,
// n].
Survivors SuppressPerClass(Value boxes, Value scores, const Suppression& settings);
// Instead of dropping a box, an overlap lowers its score by a Gaussian of variance `sigma`.
Survivors SuppressSoftly(Value boxes, Value scores, const Suppression& settings, double sigma);

}  // namespace liteconv
