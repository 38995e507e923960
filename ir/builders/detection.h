// TFLite_Detection_PostProcess, with which the Object Detection API ends its models.
#pragma once

#include <functional>
#include <optional>

#include "ir/graph.h"

namespace liteconv {

// An option by its name, as a number. Empty if it is not set.
using DetectionOptions = std::function<std::optional<double>(const char* name)>;

// Decodes the boxes [1, n, 4] about the anchors [n, 4], and suppresses them by the scores
// [1, n, classes]. Yields f32 boxes, classes and scores, padded with zeros, and their number.
Values Detections(Value encodings, Value scores, Value anchors, const DetectionOptions& options);
// The same for boxes [n, 4] that are their edges already, and scores [n, classes].
Values DetectionsAmong(Value boxes, Value scores, const DetectionOptions& options);

}  // namespace liteconv
