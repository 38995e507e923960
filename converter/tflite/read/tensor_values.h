// The IR values that a subgraph's tensors stand for.
#pragma once

#include "converter/tflite/read/model_file.h"

namespace liteconv::tflite {

// Refuses a tensor that the IR cannot hold.
DType ElementType(const fb::Tensor& tensor);

class TensorValues {
 public:
  TensorValues(const ModelFile& file, const fb::SubGraph& subgraph, Graph& graph)
      : file_(file), tensors_(Items(subgraph.tensors())), graph_(graph), known_(tensors_.size()) {}

  Graph& graph() const { return graph_; }
  const fb::Tensor& tensor(int64_t index) const { return *tensors_[index]; }
  bool IsDefined(int64_t index) const { return static_cast<bool>(known_[index].stored); }

  // `value` has the tensor's type or, if that is quantized, may be the floats to round.
  void Define(int64_t index, Value value);
  // The elements as the file has them.
  Value Stored(int64_t index) { return Find(index).stored; }
  // The numbers that they mean: floats, if the tensor is quantized.
  Value Real(int64_t index) { return Find(index).real; }

 private:
  struct Known {
    Value stored, real;
  };

  const Known& Find(int64_t index);
  // Of a matrix of integers that has its scales, and perhaps zero points, in other tensors.
  Value RealOfBlocks(Value integers, const fb::BlockwiseQuantization& blocks);
  Tensor ConstantOf(const fb::Tensor& declared) const;

  const ModelFile& file_;
  List<const fb::Tensor*> tensors_;
  Graph& graph_;
  List<Known> known_;
};

}  // namespace liteconv::tflite
