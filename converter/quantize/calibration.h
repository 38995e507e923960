// Reads what a user gives as samples: a NumPy file, or a folder of images or of NumPy files.
#pragma once

#include "converter/support/files.h"
#include "ir/graph.h"

namespace liteconv {

struct Calibration {
  // For each sample, one tensor per data input.
  List<List<Tensor>> runs;
  List<Diagnostic> notes;
};

// More images than this no longer change a range.
inline constexpr int64_t kMostImages = 500;

// Images become pixels of 0 to 255, or of -128 to 127 for an i8 input.
Calibration ReadCalibration(const Graph& graph, const std::string& path, Files& files,
                            int64_t most_images = kMostImages);

bool IsFolderOfImages(const std::string& path, Files& files);

}  // namespace liteconv
