// A model's description for apps: the metadata that MediaPipe's tasks and Android Studio read.
#pragma once

#include <optional>

#include "ir/model.h"

namespace liteconv::description {

// What an input or an output holds. Of kClassAxis, only its last axis is known to be the classes.
enum class Role {
  kOther,
  kClassAxis,
  kPixels,
  kProbabilities,
  kMasks,
  kBoxes,
  kClasses,
  kScores,
  kCount
};

struct Port {
  std::string name;
  Role role = Role::kOther;
};

// Replaces any description that `metadata` has. The ports are those of the file's first graph.
// Pixels go from 0 to 255, and a box is its top, left, bottom and right edge, from 0 to 1.
void Describe(Metadata& metadata, const std::string& name, const List<Port>& inputs,
              const List<Port>& outputs, const List<std::string>& labels);

struct Summary {
  std::string name;
  List<std::string> inputs, outputs;
  // How apps normalize the first input. Empty if it does not say.
  List<double> mean, deviation;
  List<std::string> labels;
  // All that are attached.
  List<std::string> files;
};

// Empty if there is no description, or none that can be read.
std::optional<Summary> Summarize(const Metadata& metadata);

// For a model that now normalizes its first input itself.
void DropNormalization(Metadata& metadata);
void DropDescription(Metadata& metadata);

// One for each line, without the empty lines at the end.
List<std::string> LabelsIn(std::string_view text);

}  // namespace liteconv::description
