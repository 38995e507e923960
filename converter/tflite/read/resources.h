// A file's variables and hash tables, as far as its operators have been read.
#pragma once

#include <map>
#include <set>

#include "converter/tflite/read/model_file.h"
#include "ir/graph.h"

namespace liteconv::tflite {

// Whether the builtin only names a resource, or only has an effect on one.
bool IsHandle(Builtin code);
bool IsEffect(Builtin code);

// The name of the variable or the table that a tensor of the subgraph stands for.
std::string ResourceAt(const ModelFile& file, const fb::SubGraph& subgraph, int64_t tensor);

class Resources {
 public:
  explicit Resources(const ModelFile& file);

  // The subgraphs that CALL_ONCE runs. They have to be read before any signature.
  const std::set<int64_t>& set_ups() const { return set_ups_; }

  // These enclose the reading of such a subgraph or of a signature, whose assignments become
  // initial values or outputs.
  void Start(Graph& graph, bool sets_up);
  void Finish();

  Value Read(Graph& graph, const std::string& variable);
  void Assign(const std::string& variable, Value value);
  // Only a table's first content counts.
  void Fill(const std::string& table, Value keys, Value values);
  // Its keys and its values.
  const List<Tensor>& Table(const std::string& table) const;

 private:
  std::string AddVariable(const std::string& variable);

  std::set<int64_t> set_ups_;
  // The variables that change after they are set up, and the names that no variable may take.
  std::set<std::string> changing_, port_names_;
  std::map<std::string, Tensor> initial_;
  std::map<std::string, List<Tensor>> tables_;
  Graph* graph_ = nullptr;
  bool sets_up_ = false;
  std::map<std::string, Value> read_, assigned_;
};

// Marks as variables the inputs and outputs for which the metadata has an initial value.
void RestoreExplicitState(Model& model);

}  // namespace liteconv::tflite
