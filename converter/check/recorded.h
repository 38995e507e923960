// Runs whose inputs, and perhaps outputs, are in a user's .npz file.
#pragma once

#include "converter/check/reference.h"
#include "converter/support/files.h"
#include "converter/tflite/summary/summary.h"

namespace liteconv {

// Writes the graph's outputs for the inputs in `samples`, and returns the number of runs.
int64_t RunOnFile(const Graph& graph, Files& files, const std::string& samples,
                  const std::string& destination);

// Writes the inputs and outputs of a run on the first of `samples`, or on seeded inputs.
void RecordOneRun(const Graph& graph, Files& files, const std::string& samples,
                  const std::string& destination);

// The inputs and outputs of a signature, without tolerances. Floats stay floats where the model has
// quantized integers.
// The variables of `graph`, which may be null, need no arrays.
Reference ReadReference(const Bytes& file, tflite::SignatureSummary signature, const Graph* graph);

// Writes the tokens and a language model's logits for them as an .npz file.
void RunOnTokens(const Graph& scorer, const Tensor& tokens, Files& files,
                 const std::string& destination);

}  // namespace liteconv
