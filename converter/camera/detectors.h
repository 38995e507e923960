// MediaPipe reads a detector's boxes, classes, scores and their number. This finds those four among
// a model's outputs, or makes them of a YOLO's one.
#pragma once

#include "converter/camera/tasks.h"

namespace liteconv {

TaskOutputs AdaptDetector(Graph& graph, int64_t labels);

}  // namespace liteconv
