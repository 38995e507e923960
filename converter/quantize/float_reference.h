// Measures how far a quantized graph's outputs are from those of the float graph.
#pragma once

#include <string>

#include "converter/quantize/output_parts.h"
#include "ir/graph.h"

namespace liteconv {

struct OutputError {
  std::string output;
  // The label of the output's worst part.
  std::string part;
  // The RMS of the difference, over the RMS of the float answers about their mean across the
  // samples. So a model that ignores its input scores 1. It is infinite if rounding makes a finite
  // element infinite or NaN. For integers it is the share of those that differ.
  double relative_rms = 0;
  // For a classifier's output, the share of answers whose best class stays the same.
  std::optional<double> top_agreement;
  // For a language model's logits, the mean KL divergence from the float model's predictions.
  std::optional<double> divergence;
};

struct QuantizationError {
  // The worst first.
  List<OutputError> outputs;
  // How many samples were compared, and whether calibration was without them.
  int64_t samples = 0;
  bool is_held_out = false;
  // Whether the float answers are all zero, as a detector's are where it finds nothing.
  bool has_blank_answers = false;

  double worst() const { return outputs.empty() ? 0 : outputs[0].relative_rms; }
};

// For each run, one tensor for each output.
using Answers = List<List<Tensor>>;

class FloatReference {
 public:
  // `answers` are those of `graph`. There must be one.
  FloatReference(const Graph& graph, Answers answers, bool is_held_out, bool scores_tokens);

  QuantizationError ErrorOf(const Answers& actual) const;
  // For one run on any sample: the sum of all parts' squared errors, each over its variation.
  double SquaredErrorOf(const List<Tensor>& actual, const List<Tensor>& exact) const;

 private:
  struct Part {
    int64_t output;
    OutputPart channels;
    // The mean square of the answers about their mean.
    double variation;

    double MeanSquaredError(const List<Tensor>& actual, const List<Tensor>& exact) const;
  };

  Answers answers_;
  bool is_held_out_;
  bool scores_tokens_;
  List<std::string> names_;
  // The outputs that are no variables. An error in the state shows in them.
  Ints reported_;
  List<char> classifies_;
  List<Part> parts_;
};

}  // namespace liteconv
