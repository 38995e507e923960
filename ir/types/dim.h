// A dimension: a size, or an integer expression of the inputs' dynamic sizes.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "ir/base/list.h"

namespace liteconv {

// Expressions are kept in a normal form and interned in the Context, so `==` is cheap. It means
// "provably equal"; `!=` only means that no proof was found. A symbol stands for a size: of an
// input, which is at least 1 unless the user allows 0, or one that depends on values and may be 0.
class Dim {
 public:
  Dim() = default;
  Dim(int64_t size) : constant_(size) {}  // NOLINT(google-explicit-constructor)
  // Characters that the text form cannot spell become underscores.
  static Dim Symbol(std::string_view name);
  // An input's size that may be 0. It is spelt and treated like one that depends on values.
  static Dim PossiblyZero(std::string_view name);
  // A size that depends on values. Graph::NewSize() numbers them.
  static Dim Computed(int64_t number);

  bool is_static() const { return terms_ == nullptr; }
  bool is_symbol() const;
  // Whether one of its symbols stems from PossiblyZero().
  bool depends_on_possibly_zero_input() const;
  // Refuses a dynamic dimension.
  int64_t size() const;
  // The symbols that it is an expression of.
  List<Dim> symbols() const;

  // Bounds that hold whatever the symbols are.
  double lowest() const;
  double highest() const;
  // For weighing costs: the value when every symbol has a middling size.
  double estimate() const;

  // The outermost operation of a dynamic dimension.
  enum class Kind { kSymbol, kAdd, kMul, kFloorDiv, kMax, kMin };
  struct Operation;
  Operation operation() const;

  Dim Substitute(const std::function<Dim(Dim symbol)>& value_of) const;

  friend bool operator==(Dim a, Dim b) = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, Dim dim) {
    return Hash::combine(std::move(hash), dim.constant_, dim.terms_);
  }

 private:
  friend struct DimAlgebra;
  struct Terms;

  int64_t constant_ = 0;
  const Terms* terms_ = nullptr;
};

struct Dim::Operation {
  Kind kind;
  Dim lhs, rhs;
};

Dim operator+(Dim a, Dim b);
Dim operator*(Dim a, Dim b);
inline Dim operator-(Dim a) { return a * -1; }
inline Dim operator-(Dim a, Dim b) { return a + -b; }
Dim FloorDiv(Dim a, Dim b);
inline Dim CeilDiv(Dim a, Dim b) { return FloorDiv(a + b - 1, b); }
inline Dim FloorMod(Dim a, Dim b) { return a - FloorDiv(a, b) * b; }
Dim Max(Dim a, Dim b);
Dim Min(Dim a, Dim b);
std::string ToString(Dim dim);

// Empty if the answer depends on the symbols.
std::optional<bool> IsLess(Dim a, Dim b);
// Refuses if the answer depends on the symbols.
bool IsNegative(Dim dim);
inline bool MayEqual(Dim a, Dim b) { return !a.is_static() || !b.is_static() || a == b; }

using Dims = List<Dim>;

inline Dims ToDims(const Ints& sizes) { return Dims::From(sizes); }
bool IsStatic(const Dims& dims);
// Refuses a dynamic dimension.
Ints Sizes(const Dims& dims);
Dim Product(const Dims& dims);
// The symbols of all, each once.
Dims SymbolsOf(const Dims& dims);

FreeSizes FreeSizesOf(const Dims& dims);

// Refuses what would convert if the sizes in `culprits` were fixed, or with none, if all were. The
// user is then told which inputs' shapes to give.
template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void RefuseFreeSizes(const Dims& culprits,
                                                            const Parts&... parts) {
  Refuse(Code::kNeedsFixedSize, FreeSizesOf(culprits), parts...);
}

}  // namespace liteconv
