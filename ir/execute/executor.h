// Runs graphs about as fast as a runtime does, for calibrating and for measuring errors. The ops
// that take a model's time have vector code here, and the others go to the evaluator. Its sums are
// in f32, and their last bits depend on the processor, so no constant is folded with it.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_map>

#include "ir/evaluate/evaluator.h"
#include "ir/execute/products.h"

namespace liteconv {

// Picks the products whose input the runtime rounds to 8 bits as it arrives.
using IsHybrid = std::function<bool(const Node&)>;

// It keeps each weight that it meets in its kernels' layout, for all graphs that share the weight.
// Several threads may use one at a time.
class Executor {
 public:
  Executor() : Executor(SupportedVectorKernels().front()) {}
  explicit Executor(const VectorKernels& kernels) : kernels_(kernels) {}

  // `observe` sees the values of subgraphs too, each time that they run.
  List<Tensor> Run(const Graph& graph, const List<Tensor>& inputs,
                   const Observer& observe = nullptr, const IsHybrid& is_hybrid = nullptr);
  // For Evaluate(). The executor has to outlive it.
  NodeRunner Runner(const Observer& observe, const IsHybrid& is_hybrid);

 private:
  // What is made of a weight once: its panels, or its elements as plain floats.
  struct Prepared {
    List<Tensor> parts;
    // The order and sizes in which a product reads its axes. Empty for plain floats.
    Ints layout;
    std::mutex mutex;
    std::optional<Panels> panels;
    std::optional<Tensor> floats;
  };

  Prepared& PreparedFor(Value weight, const Ints& layout);
  const Tensor& FloatsOf(Value weight);
  const Panels& PanelsOf(Value weight, const Ints& order, const Ints& sizes);

  List<Tensor> RunNode(const Node& node, const List<Tensor>& operands, const SizeOf& size_of);
  std::optional<Tensor> RunVectorized(const Node& node, const TensorArgs& args);
  Tensor RunConvolution(const Node& node, const TensorArgs& args);
  Tensor RunProduct(const Node& node, const TensorArgs& args);

  const VectorKernels& kernels_;
  std::mutex mutex_;
  // By the hash of the weight's view.
  std::unordered_multimap<size_t, Prepared> prepared_;
};

}  // namespace liteconv
