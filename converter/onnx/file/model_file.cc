#include "converter/onnx/file/model_file.h"

#include "absl/strings/numbers.h"
#include "ir/constants/nibbles.h"
#include "ir/constants/string_table.h"
#include "ir/types/axes.h"

namespace liteconv::onnx {
namespace {

using proto::TensorProto;

constexpr int64_t kOldestOpset = 1;
constexpr int64_t kNewestOpset = 29;

template <typename Stored, typename Listed>
Bytes Narrowed(const Listed& listed) {
  return Bytes::Own(std::vector<Stored>(listed.begin(), listed.end()));
}

int64_t ParseCount(const proto::StringStringEntryProto& entry) {
  int64_t count = 0;
  Require(absl::SimpleAtoi(entry.value(), &count) && count >= 0, Code::kDamagedFile, "the ",
          entry.key(), " of its external data is ", Quote(entry.value()));
  return count;
}

}  // namespace

ModelFile::ModelFile(const Source& source)
    : file_(source.content, {"raw_data", "float_data", "double_data"}),
      proto_(file_.Parse<proto::ModelProto>()),
      opset_(StandardOpset(proto_.opset_import(), 0)),
      external_(source.files, source.path) {
  Require(!proto_.opset_import().empty(), Code::kDamagedFile,
          "the model names no opset; is the file truncated?");
  for (const proto::FunctionProto& function : proto_.functions()) {
    functions_[{function.domain(), function.name(), function.overload()}] = &function;
  }
}

const proto::FunctionProto* ModelFile::Callee(const proto::NodeProto& node) const {
  const auto found = functions_.find({node.domain(), node.op_type(), node.overload()});
  return found == functions_.end() ? nullptr : found->second;
}

Tensor ModelFile::Read(const TensorProto& tensor) {
  const Ints sizes = Ints::From(tensor.dims());
  const auto elements = [&](DType dtype, int64_t count) {
    if (tensor.data_location() == TensorProto::EXTERNAL) {
      return ReadExternal(tensor, count * ByteWidth(dtype));
    }
    const Bytes raw = file_.Locate(tensor.raw_data());
    return raw.size() > 0 ? raw : ReadListed(tensor, dtype);
  };
  if (tensor.data_type() == TensorProto::INT4 || tensor.data_type() == TensorProto::UINT4) {
    return UnpackedNibbles(
        elements(DType::kU8, (ElementCount(sizes) + 1) / 2), sizes,
        tensor.data_type() == TensorProto::INT4 ? NibbleCode::kSigned : NibbleCode::kUnsigned);
  }
  const DType dtype = ToDType(tensor.data_type());
  if (dtype == DType::kString)
    return StringTensor(sizes, List<std::string_view>::From(tensor.string_data()));
  return {dtype, sizes, elements(dtype, ElementCount(sizes))};
}

Bytes ModelFile::ReadExternal(const TensorProto& tensor, int64_t size) {
  std::string location;
  int64_t offset = 0;
  int64_t length = size;
  for (const proto::StringStringEntryProto& entry : tensor.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") offset = ParseCount(entry);
    if (entry.key() == "length") length = ParseCount(entry);
  }
  Require(length == size, Code::kDamagedFile, "it needs ", size, " bytes, but has ", length,
          " in the external data file ", Quote(location));
  return external_.Read(location, offset, size);
}

Bytes ModelFile::ReadListed(const TensorProto& tensor, DType dtype) const {
  if (dtype == DType::kF32) return file_.Locate(tensor.float_data());
  if (dtype == DType::kF64) return file_.Locate(tensor.double_data());
  if (dtype == DType::kI64) return Narrowed<int64_t>(tensor.int64_data());
  if (dtype == DType::kU32) return Narrowed<uint32_t>(tensor.uint64_data());
  if (ByteWidth(dtype) == 1) return Narrowed<uint8_t>(tensor.int32_data());
  if (ByteWidth(dtype) == 2) return Narrowed<uint16_t>(tensor.int32_data());
  return Narrowed<int32_t>(tensor.int32_data());
}

int64_t StandardOpset(const Repeated<proto::OperatorSetIdProto>& imports, int64_t fallback) {
  for (const proto::OperatorSetIdProto& opset : imports) {
    if (!IsStandard(opset.domain())) continue;
    Require(opset.version() >= kOldestOpset && opset.version() <= kNewestOpset, "opset ",
            opset.version(), " is not supported, only ", kOldestOpset, " to ", kNewestOpset,
            Advice("export with another opset_version, or use onnx.version_converter"));
    return opset.version();
  }
  return fallback;
}

DType ToDType(int64_t data_type) {
  static const std::map<int64_t, DType> known = {
      {TensorProto::BOOL, DType::kBool},     {TensorProto::INT8, DType::kI8},
      {TensorProto::UINT8, DType::kU8},      {TensorProto::INT16, DType::kI16},
      {TensorProto::UINT16, DType::kU16},    {TensorProto::INT32, DType::kI32},
      {TensorProto::UINT32, DType::kU32},    {TensorProto::INT64, DType::kI64},
      {TensorProto::FLOAT16, DType::kF16},   {TensorProto::BFLOAT16, DType::kBF16},
      {TensorProto::FLOAT, DType::kF32},     {TensorProto::DOUBLE, DType::kF64},
      {TensorProto::STRING, DType::kString},
  };
  if (const auto found = known.find(data_type); found != known.end()) return found->second;
  const bool is_named = data_type >= 0 && data_type <= TensorProto::DataType_MAX;
  Refuse("the element type ",
         is_named ? TensorProto::DataType_Name(static_cast<TensorProto::DataType>(data_type))
                  : Cat(data_type),
         " is not supported");
}

}  // namespace liteconv::onnx
