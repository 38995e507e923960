// An ONNX file: its graph, its functions and its constants.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "converter/onnx/file/external_data.h"
#include "converter/source/format.h"
#include "converter/source/proto_file.h"
#include "ir/constants/tensor.h"
#include "schema/onnx.pb.h"

namespace liteconv::onnx {

namespace proto = schema::onnx;

template <typename Message>
using Repeated = google::protobuf::RepeatedPtrField<Message>;

class ModelFile {
 public:
  explicit ModelFile(const Source& source);

  const proto::GraphProto& graph() const { return proto_.graph(); }
  const Repeated<proto::StringStringEntryProto>& properties() const {
    return proto_.metadata_props();
  }
  // Of the standard ops; zero if the model uses none.
  int64_t opset() const { return opset_; }
  // Null unless the node calls one of the model's functions.
  const proto::FunctionProto* Callee(const proto::NodeProto& node) const;

  Tensor Read(const proto::TensorProto& tensor);

 private:
  Bytes ReadExternal(const proto::TensorProto& tensor, int64_t size);
  Bytes ReadListed(const proto::TensorProto& tensor, DType dtype) const;

  ProtoFile file_;
  const proto::ModelProto& proto_;
  int64_t opset_;
  ExternalData external_;
  // By domain, name and overload.
  std::map<std::tuple<std::string, std::string, std::string>, const proto::FunctionProto*>
      functions_;
};

inline bool IsStandard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }
// The version of the standard ops. Refuses one whose ops may mean something else.
int64_t StandardOpset(const Repeated<proto::OperatorSetIdProto>& imports, int64_t fallback);
DType ToDType(int64_t data_type);

}  // namespace liteconv::onnx
