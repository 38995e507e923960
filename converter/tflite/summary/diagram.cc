#include "converter/tflite/summary/diagram.h"

#include <map>

#include "converter/tflite/read/model_file.h"
#include "converter/tflite/summary/summary.h"

namespace liteconv::tflite {
namespace {

std::string TypeOf(const fb::Tensor& tensor) {
  return TypeText({.dtype = TypeName(tensor.type()), .shape = DeclaredShape(tensor)});
}

Diagram DiagramOf(const ModelFile& file, const fb::SubGraph& subgraph) {
  const List<const fb::Tensor*> tensors = Items(subgraph.tensors());
  Diagram diagram{Text(subgraph.name())};
  // By tensor, the box that writes it.
  std::map<int64_t, int64_t> writers;
  const auto add = [&](const std::string& op, const Ints& operands, const Ints& results) {
    Diagram::Box box{op};
    for (const int64_t operand : operands) {
      if (writers.contains(operand)) {
        if (!box.sources.Contains(writers[operand])) box.sources.push_back(writers[operand]);
      } else if (operand != kNoTensor) {
        box.weights.push_back(TypeOf(*tensors[operand]));
      }
    }
    if (const int64_t shown = (results + operands + Ints{kNoTensor})[0]; shown != kNoTensor) {
      box.name = Text(tensors[shown]->name());
      box.type = TypeOf(*tensors[shown]);
    }
    for (const int64_t result : results) {
      if (result != kNoTensor) writers[result] = diagram.boxes.size();
    }
    diagram.boxes.push_back(box);
  };
  for (const int64_t input : Numbers(subgraph.inputs())) add("input", {}, {input});
  for (const fb::Operator* op : Items(subgraph.operators()))
    add(file.NameOf(*op), Numbers(op->inputs()), Numbers(op->outputs()));
  for (const int64_t output : Numbers(subgraph.outputs())) add("output", {output}, {});
  return diagram;
}

}  // namespace

List<Diagram> DiagramsOf(const Bytes& content) {
  const ModelFile file(content);
  return Items(file.model().subgraphs()).Map([&](const fb::SubGraph* subgraph) {
    return DiagramOf(file, *subgraph);
  });
}

}  // namespace liteconv::tflite
