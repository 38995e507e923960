#pragma once

#include <string>

#include "converter/tflite/summary/diagram.h"

namespace liteconv::cli {

// One SVG element with each subgraph below the last. view.css styles it, and view.js searches it.
std::string ToSvg(const List<tflite::Diagram>& diagrams);

}  // namespace liteconv::cli
