// Reads XLA's shapes, literals and windows. A tuple is held as its arrays, its leaves, in order.
#pragma once

#include "converter/source/proto_file.h"
#include "ir/ops/window.h"
#include "schema/hlo.pb.h"

namespace liteconv::hlo {

namespace proto = schema::hlo;

// The fields that ToTensors() expects `file` to map.
List<std::string> MappedFields();

List<const proto::ShapeProto*> Leaves(const proto::ShapeProto& shape);
// Of an array.
Type ToType(const proto::ShapeProto& shape);
bool IsComplex(const proto::ShapeProto& shape);
// Like ToType(), but a complex array has the type of its parts, as in ir/builders/complex.h.
Type ToPartType(const proto::ShapeProto& shape);
// The axes as they lie in memory, outermost first.
Ints StorageOrder(const proto::ShapeProto& shape);
List<Tensor> ToTensors(const proto::LiteralProto& literal, const ProtoFile& file);

// Also of a complex array.
Values ToConstants(Graph& graph, const proto::LiteralProto& literal, const ProtoFile& file);

struct XlaWindow {
  Window axes;
  // How far apart the input's elements are spread before the window slides over them.
  Ints spread;
  Ints reversed_axes;
};
XlaWindow ToWindow(const proto::Window& window);

}  // namespace liteconv::hlo
