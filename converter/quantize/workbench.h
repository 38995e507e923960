// Calibrates, quantizes and measures the candidates for one graph, on all cores. No result depends
// on the number of threads, or on which finishes first.
#pragma once

#include <memory>

#include "absl/container/flat_hash_set.h"
#include "converter/quantize/float_reference.h"
#include "converter/quantize/options.h"
#include "passes/quantize/planning.h"
#include "passes/quantize/rounding.h"

namespace liteconv {

struct Sample {
  // Its position in the user's file.
  int64_t number;
  List<Tensor> inputs;
};
using Samples = List<Sample>;

// From one tensor for each data input. Each gets the state that those before it leave.
Samples InSequence(const Graph& graph, const List<List<Tensor>>& data);

// The samples that a quantization is fitted to, and those that it is judged on.
struct Trial {
  Samples calibration, held_out;
  FloatReference reference;
};

// One way to quantize a graph. A search copies it and changes a field.
struct Candidate {
  // The float graph, or one that computes the same.
  std::shared_ptr<const Graph> graph;
  IntegerOptions options;
  Recipe recipe;
  std::shared_ptr<const Statistics> statistics = std::make_shared<Statistics>();
  // Null without samples, and then there is no error either.
  std::shared_ptr<const Trial> trial;
  QuantizationError error;
};

struct Quantized {
  PrecisionPlan plan;
  std::unique_ptr<Graph> graph;
  // The layers whose input the runtime will round.
  absl::flat_hash_set<const Node*> hybrid_layers;

  IsHybrid is_hybrid() const {
    return [this](const Node& node) { return hybrid_layers.contains(&node); };
  }
};

class Workbench {
 public:
  // With `is_proxy`, the graph stands for a language model's signatures, which take over its
  // rounded weights. So it has to keep its form.
  Workbench(const QuantizeOptions& options, WeightRounder& rounder, bool is_proxy)
      : options_(options), rounder_(rounder), is_proxy_(is_proxy) {}

  // `calibrates(i)` picks the samples to fit to. Too few to part serve both ends.
  std::shared_ptr<const Trial> NewTrial(const Graph& graph, const Samples& samples,
                                        bool (*calibrates)(int64_t position));
  std::shared_ptr<const Statistics> Calibrate(const Graph& graph, const Samples& samples);
  // Does on all cores the rounding of weights that Quantize() would do on one.
  void RoundAhead(const Candidate& candidate);
  Quantized Quantize(const Candidate& candidate);
  // The same candidate with its error.
  Candidate Measured(Candidate candidate);

  Executor& executor() { return executor_; }
  WeightRounder& rounder() { return rounder_; }
  bool is_proxy() const { return is_proxy_; }

 private:
  Answers AnswersOf(const Graph& graph, const Samples& samples, const IsHybrid& is_hybrid);

  Answers AnswersInSequence(const Graph& graph, const Trial& trial, const IsHybrid& is_hybrid);

  const QuantizeOptions& options_;
  WeightRounder& rounder_;
  bool is_proxy_;
  Executor executor_;
};

}  // namespace liteconv
