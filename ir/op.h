// The one definition of an op, which the verifier, the text form, the constant folder and the
// layout passes all read.
#pragma once

#include <functional>

#include "ir/attrs.h"

namespace liteconv {

// What an op is applied to: types during inference, tensors during evaluation.
template <typename Operand>
struct Arguments {
  const List<Operand>& operands;
  const Attrs& attrs;

  const Operand& operator[](int64_t index) const { return operands[index]; }
  template <typename T>
  const T& operator[](const Key<T>& key) const {
    return attrs[key];
  }
};

using TypeArgs = Arguments<Type>;

// What a symbol stands for in one run. An unknown one stands for itself.
using SizeOf = std::function<Dim(Dim symbol)>;

struct TensorArgs : Arguments<Tensor> {
  // Of the first result, as inferred. There are no sizes if they depend on values.
  DType dtype;
  Ints sizes;
  // For running subgraphs.
  const SizeOf& size_of;
};

enum Trait : unsigned {
  // Each result element depends on the same element of each operand, after broadcasting.
  kElementwise = 1U << 0U,
  kCommutative = 1U << 1U,
  // Every result element is a copy of an element of a data operand.
  kMovesData = 1U << 2U,
  // Evaluating it only changes a constant's view, so it folds at any size.
  kView = 1U << 3U,
  // With a result of its first operand's type it does nothing.
  kIdleIfSameType = 1U << 4U,
  // Transposing its data operands and permuting its attributes transposes its result, as long as
  // it keeps the rank.
  kPermutable = 1U << 5U,
  // Its operands after the first are indices, not data.
  kIndexed = 1U << 6U,
  // Its results' sizes may depend on its operands' values, so its `types` declare them. It never
  // folds, and its element types are never widened.
  kSizedByValues = 1U << 7U,
  // It yields other numbers each time that it runs, so it is never folded, merged or repeated.
  kRandom = 1U << 8U,
};

inline constexpr int kVariadic = -1;

struct OpDefinition {
  std::string_view name;
  int operands = 1;
  List<const AttrKey*> keys;
  unsigned traits = 0;
  // Refuses operands and attributes that make no sense, so that `evaluate` may trust them.
  std::function<List<Type>(const TypeArgs&)> infer;
  std::function<List<Tensor>(const TensorArgs&)> evaluate;
};

// Ops are globals, compared by address. Defining one registers it.
class Op : public OpDefinition {
 public:
  explicit Op(OpDefinition definition);
  Op(const Op&) = delete;
  Op& operator=(const Op&) = delete;

  bool Has(Trait trait) const { return (traits & trait) != 0; }
  bool IsData(int64_t operand) const { return operand == 0 || !Has(kIndexed); }

  // `infer`, with the checks that all ops share. It takes and yields plain types.
  List<Type> Infer(const List<Type>& types, const Attrs& attrs) const;
  // `attrs` must be static.
  List<Tensor> Evaluate(const List<Tensor>& tensors, const Attrs& attrs,
                        const SizeOf& size_of = std::identity()) const;
};

const List<const Op*>& AllOps();

}  // namespace liteconv
