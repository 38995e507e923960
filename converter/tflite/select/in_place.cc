#include "converter/tflite/select/in_place.h"

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"

namespace liteconv::tflite {
namespace {

using enum fb::BuiltinOperator;

// The runtime overwrites an operand only if it has as many elements as the result, and is larger
// than a scalar.
bool MayOverwrite(const Kernel& kernel, Value input) {
  constexpr int64_t kScalarBytes = 4;
  const Dim count = Product(input.shape());
  return !input.constant() && MayEqual(count, Product(kernel.outputs[0].shape())) &&
         (count * ByteWidth(input.dtype())).highest() > kScalarBytes;
}

// Copies with a SLICE where the rank allows it, since XNNPACK takes that builtin.
Kernel Copy(Value value) {
  const Node& copy = CopyOf(value, ops::kReshape, {kShape(value.shape())}).node();
  if (value.rank() == 0) return MakeKernel(CAST, {value}, copy.result());
  if (value.rank() > SpecOf(SLICE).highest_rank) {
    return MakeKernel(CONCATENATION, {value}, copy.result(), fb::ConcatenationOptionsT());
  }
  const Dims sizes = value.shape().Map([](Dim dim) { return dim.is_static() ? dim : -1; });
  return MakeKernel(SLICE,
                    {value, IndexVector(copy, Dims(value.rank(), 0)), IndexVector(copy, sizes)},
                    copy.result());
}

}  // namespace

List<Kernel> GuardSharedMemory(List<Kernel> kernels, const List<Node*>& inside) {
  const auto belongs_to_app = [&](Value value) {
    return value.DefinedBy(ops::kInput) != nullptr && !inside.Contains(&value.node());
  };
  absl::flat_hash_map<Value, int64_t> readers;
  for (const Node* port : inside) {
    if (port->Is(ops::kOutput)) ++readers[port->operand(0)];
  }
  for (const Kernel& kernel : kernels) {
    for (const Value input : kernel.inputs) ++readers[input];
  }
  // The tensors that may live in another tensor's memory.
  absl::flat_hash_set<Value> guests;
  // The views of a guest that has other readers, which the runtime would overlook.
  absl::flat_hash_set<Value> exposed;
  List<Kernel> guarded;
  for (Kernel& kernel : kernels) {
    const KernelSpec& spec = SpecOf(kernel.code);
    const Value first = kernel.inputs[0];
    if (spec.is_view && !belongs_to_app(first) && !first.constant()) {
      guests.insert(kernel.outputs[0]);
      if (exposed.contains(first) || (guests.contains(first) && readers[first] > 1))
        exposed.insert(kernel.outputs[0]);
    }
    for (int64_t i = 0; i < spec.overwrites; ++i) {
      Value& input = kernel.inputs[i];
      if (readers[input] > 1 || belongs_to_app(input) || !MayOverwrite(kernel, input)) continue;
      guests.insert(kernel.outputs[0]);
      if (exposed.contains(input)) input = guarded.emplace_back(Copy(input)).outputs[0];
    }
    guarded.push_back(std::move(kernel));
  }
  return guarded;
}

}  // namespace liteconv::tflite
