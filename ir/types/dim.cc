#include "ir/types/dim.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <numeric>

#include "absl/strings/ascii.h"
#include "ir/base/context.h"

namespace liteconv {
namespace {

constexpr double kLargestSymbol = 2147483647;
constexpr double kEstimatedSymbol = 64;
constexpr size_t kLongestExpression = 8192;

struct Interval {
  double low, high;
};

// What a polynomial cannot express: a symbol, a rounded quotient, a maximum or a minimum.
struct Atom {
  Dim::Operation operation;
  std::string text;
  Interval bounds;
  double estimate;
};

// Sorted by text.
using Monomial = std::vector<const Atom*>;

bool ByText(const Atom* a, const Atom* b) { return a->text < b->text; }

struct HighestDegreeFirst {
  bool operator()(const Monomial& a, const Monomial& b) const {
    if (a.size() != b.size()) return a.size() > b.size();
    return std::lexicographical_compare(a.begin(), a.end(), b.begin(), b.end(), ByText);
  }
};

using Polynomial = std::map<Monomial, int64_t, HighestDegreeFirst>;

template <typename Entry>
struct InternTable {
  std::mutex mutex;
  std::map<std::string, Entry> entries;
};

// The context's one entry with this text. It outlives every Dim, which can so be two words.
template <typename Entry>
const Entry* Intern(Entry entry) {
  Require(entry.text.size() <= kLongestExpression, Code::kOverLimit,
          "a dynamic size is too complex to track");
  auto& [mutex, entries] = Context::Current().table<InternTable<Entry>>();
  const std::lock_guard lock(mutex);
  const std::string key = entry.text;
  return &entries.try_emplace(key, std::move(entry)).first->second;
}

int64_t CheckedAdd(int64_t a, int64_t b) {
  Require(!__builtin_add_overflow(a, b, &a), "a size overflows 64 bits");
  return a;
}

int64_t CheckedMul(int64_t a, int64_t b) {
  Require(!__builtin_mul_overflow(a, b, &a), "a size overflows 64 bits");
  return a;
}

Interval Times(Interval a, Interval b) {
  const auto [low, high] =
      std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high};
}

}  // namespace

// The part of a polynomial that is not constant.
struct Dim::Terms {
  Polynomial polynomial;
  std::string text;
  Interval bounds{0, 0};
  double estimate = 0;
};

struct DimAlgebra {
  static Polynomial Expand(Dim dim) {
    Polynomial polynomial = dim.is_static() ? Polynomial() : dim.terms_->polynomial;
    if (dim.constant_ != 0) polynomial[{}] = dim.constant_;
    return polynomial;
  }

  static Dim Collect(const Polynomial& polynomial) {
    Dim dim;
    Dim::Terms terms;
    for (const auto& [monomial, coefficient] : polynomial) {
      if (monomial.empty()) {
        dim.constant_ = coefficient;
      } else if (coefficient != 0) {
        Append(terms, monomial, coefficient);
      }
    }
    if (!terms.polynomial.empty()) dim.terms_ = Intern(std::move(terms));
    return dim;
  }

  static void Append(Dim::Terms& terms, const Monomial& monomial, int64_t coefficient) {
    auto estimate = static_cast<double>(coefficient);
    Interval bounds{estimate, estimate};
    List<std::string> factors;
    for (const Atom* atom : monomial) {
      factors.push_back(atom->text);
      bounds = Times(bounds, atom->bounds);
      estimate *= atom->estimate;
    }
    if (coefficient > 0 && !terms.text.empty()) terms.text += '+';
    if (coefficient != 1) terms.text += coefficient == -1 ? "-" : Cat(coefficient, '*');
    terms.text += Join(factors, "*");
    terms.polynomial[monomial] = coefficient;
    terms.bounds = {terms.bounds.low + bounds.low, terms.bounds.high + bounds.high};
    terms.estimate += estimate;
  }

  static Dim Shifted(Dim dim, int64_t amount) {
    dim.constant_ = CheckedAdd(dim.constant_, amount);
    return dim;
  }

  static int64_t Constant(Dim dim) { return dim.constant_; }
  static const std::string& TermsText(Dim dim) { return dim.terms_->text; }
};

namespace {

Dim Term(const Monomial& monomial, int64_t coefficient) {
  return DimAlgebra::Collect({{monomial, coefficient}});
}

Dim FromAtom(Atom atom) { return Term({Intern(std::move(atom))}, 1); }

bool Is(Dim dim, Dim::Kind kind) { return !dim.is_static() && dim.operation().kind == kind; }

bool IsOperand(Dim operand, Dim of) {
  return of.operation().lhs == operand || of.operation().rhs == operand;
}

Dim OpaqueQuotient(Dim a, Dim b) {
  const double largest = std::max(std::abs(a.lowest()), std::abs(a.highest()));
  Interval bounds{-largest, largest};
  if (b.lowest() >= 1) {
    bounds = {std::floor(std::min(a.lowest() / b.lowest(), a.lowest() / b.highest())),
              std::floor(std::max(a.highest() / b.lowest(), a.highest() / b.highest()))};
  }
  return FromAtom({{Dim::Kind::kFloorDiv, a, b},
                   Cat("div(", a, ',', b, ')'),
                   bounds,
                   a.estimate() / std::max(b.estimate(), 1.0)});
}

Dim DivideByConstant(Dim a, int64_t divisor) {
  const int64_t constant = DimAlgebra::Constant(a);
  const int64_t remainder = constant % divisor + (constant % divisor < 0 ? divisor : 0);
  Dim whole = constant / divisor - (constant % divisor < 0 ? 1 : 0);
  if (a.is_static()) return whole;

  Polynomial rest;
  int64_t common = divisor;
  for (const auto& [monomial, coefficient] : DimAlgebra::Expand(a - constant)) {
    if (coefficient % divisor == 0) {
      whole = whole + Term(monomial, coefficient / divisor);
    } else {
      rest[monomial] = coefficient;
      common = std::gcd(common, coefficient % divisor);
    }
  }
  if (rest.empty()) return whole;
  for (auto& [monomial, coefficient] : rest) coefficient /= common;
  const Dim terms = DimAlgebra::Collect(rest);
  // (x / k + c) / m == (x + c k) / (k m), so that a stack of strided layers stays one quotient.
  if (Is(terms, Dim::Kind::kFloorDiv) && terms.operation().rhs.is_static()) {
    const auto [kind, x, k] = terms.operation();
    return whole + FloorDiv(x + k * (remainder / common), k * (divisor / common));
  }
  return whole + OpaqueQuotient(terms + remainder / common, divisor / common);
}

// Long division, for quotients like (N*L*64) / (N*L).
std::optional<Dim> DivideExactly(Dim a, Dim b) {
  constexpr int kMostSteps = 64;
  const auto [lead, lead_coefficient] = *DimAlgebra::Expand(b).begin();
  Dim quotient;
  for (int step = 0; a != 0; ++step) {
    const auto [monomial, coefficient] = *DimAlgebra::Expand(a).begin();
    if (step == kMostSteps || coefficient == INT64_MIN || coefficient % lead_coefficient != 0 ||
        !std::includes(monomial.begin(), monomial.end(), lead.begin(), lead.end(), ByText)) {
      return std::nullopt;
    }
    Monomial factors;
    std::set_difference(monomial.begin(), monomial.end(), lead.begin(), lead.end(),
                        std::back_inserter(factors), ByText);
    const Dim term = Term(factors, coefficient / lead_coefficient);
    quotient = quotient + term;
    a = a - term * b;
  }
  return quotient;
}

bool ProvablyAtMost(Dim a, Dim b) {
  if (a.is_static() && b.is_static()) return a.size() <= b.size();
  // Bounds come first: a slice's end may be INT64_MAX, which no subtraction survives.
  if (a.highest() <= b.lowest()) return true;
  if (a.lowest() > b.highest()) return false;
  return (a - b).highest() <= 0 || (Is(a, Dim::Kind::kMin) && IsOperand(b, a)) ||
         (Is(b, Dim::Kind::kMax) && IsOperand(a, b));
}

Dim Extremum(Dim::Kind kind, Dim a, Dim b) {
  const bool is_max = kind == Dim::Kind::kMax;
  if (ProvablyAtMost(a, b)) return is_max ? b : a;
  if (ProvablyAtMost(b, a)) return is_max ? a : b;
  if (ToString(b) < ToString(a)) std::swap(a, b);
  const auto pick = [&](double x, double y) { return is_max ? std::max(x, y) : std::min(x, y); };
  return FromAtom({{kind, a, b},
                   Cat(is_max ? "max(" : "min(", a, ',', b, ')'),
                   {pick(a.lowest(), b.lowest()), pick(a.highest(), b.highest())},
                   pick(a.estimate(), b.estimate())});
}

}  // namespace

Dim Dim::Symbol(std::string_view name) {
  std::string text(name);
  std::replace_if(
      text.begin(), text.end(), [](char c) { return !absl::ascii_isalnum(c); }, '_');
  if (text.empty() || absl::ascii_isdigit(text[0])) text.insert(0, "_");
  return FromAtom({{Kind::kSymbol}, text, {1, kLargestSymbol}, kEstimatedSymbol});
}

Dim Dim::PossiblyZero(std::string_view name) {
  return FromAtom({{Kind::kSymbol}, Cat('?', Symbol(name)), {0, kLargestSymbol}, kEstimatedSymbol});
}

Dim Dim::Computed(int64_t number) {
  return FromAtom({{Kind::kSymbol}, Cat('?', number), {0, kLargestSymbol}, kEstimatedSymbol});
}

bool Dim::is_symbol() const { return Is(*this, Kind::kSymbol); }

bool Dim::depends_on_possibly_zero_input() const {
  return symbols().Any([](Dim symbol) {
    const std::string name = ToString(symbol);
    return name.starts_with('?') && !absl::ascii_isdigit(name[1]);
  });
}

int64_t Dim::size() const {
  if (!is_static())
    RefuseFreeSizes({*this}, "needs a fixed size where the model has the dynamic size ", *this);
  return constant_;
}

Dims Dim::symbols() const {
  if (is_static()) return {};
  const auto [kind, lhs, rhs] = operation();
  return kind == Kind::kSymbol ? Dims{*this} : SymbolsOf({lhs, rhs});
}

double Dim::lowest() const {
  return static_cast<double>(constant_) + (is_static() ? 0 : terms_->bounds.low);
}

double Dim::highest() const {
  return static_cast<double>(constant_) + (is_static() ? 0 : terms_->bounds.high);
}

double Dim::estimate() const {
  return static_cast<double>(constant_) + (is_static() ? 0 : terms_->estimate);
}

Dim::Operation Dim::operation() const {
  Assert(!is_static(), "a fixed size is no expression");
  if (constant_ != 0) return {Kind::kAdd, *this - constant_, constant_};
  const auto& [monomial, coefficient] = *terms_->polynomial.begin();
  if (terms_->polynomial.size() > 1) {
    const Dim first = Term(monomial, coefficient);
    return {Kind::kAdd, first, *this - first};
  }
  if (coefficient != 1) return {Kind::kMul, Term(monomial, 1), coefficient};
  if (monomial.size() == 1) return monomial[0]->operation;
  return {Kind::kMul, Term({monomial.begin(), monomial.end() - 1}, 1), Term({monomial.back()}, 1)};
}

Dim Dim::Substitute(const std::function<Dim(Dim)>& value_of) const {
  if (is_static()) return *this;
  const auto [kind, lhs, rhs] = operation();
  if (kind == Kind::kSymbol) return value_of(*this);
  const Dim a = lhs.Substitute(value_of);
  const Dim b = rhs.Substitute(value_of);
  if (kind == Kind::kAdd) return a + b;
  if (kind == Kind::kMul) return a * b;
  return kind == Kind::kFloorDiv ? FloorDiv(a, b) : Extremum(kind, a, b);
}

Dim operator+(Dim a, Dim b) {
  if (a.is_static()) return DimAlgebra::Shifted(b, a.size());
  if (b.is_static()) return DimAlgebra::Shifted(a, b.size());
  Polynomial sum = DimAlgebra::Expand(a);
  for (const auto& [monomial, coefficient] : DimAlgebra::Expand(b)) {
    sum[monomial] = CheckedAdd(sum[monomial], coefficient);
  }
  return DimAlgebra::Collect(sum);
}

Dim operator*(Dim a, Dim b) {
  if (a.is_static() && b.is_static()) return CheckedMul(a.size(), b.size());
  if (a == 1 || b == 0) return b;
  if (b == 1 || a == 0) return a;
  Polynomial product;
  for (const auto& [left, left_coefficient] : DimAlgebra::Expand(a)) {
    for (const auto& [right, right_coefficient] : DimAlgebra::Expand(b)) {
      Monomial both;
      std::merge(left.begin(), left.end(), right.begin(), right.end(), std::back_inserter(both),
                 ByText);
      product[both] = CheckedAdd(product[both], CheckedMul(left_coefficient, right_coefficient));
    }
  }
  return DimAlgebra::Collect(product);
}

Dim FloorDiv(Dim a, Dim b) {
  Require(b != 0, "a size is divided by zero");
  if (b == 1) return a;
  if (a == b) return 1;
  if (b.is_static()) {
    return b.size() < 0 ? DivideByConstant(-a, (-b).size()) : DivideByConstant(a, b.size());
  }
  const std::optional<Dim> exact = DivideExactly(a, b);
  return exact ? *exact : OpaqueQuotient(a, b);
}

Dim Max(Dim a, Dim b) { return Extremum(Dim::Kind::kMax, a, b); }
Dim Min(Dim a, Dim b) { return Extremum(Dim::Kind::kMin, a, b); }

std::string ToString(Dim dim) {
  const int64_t constant = DimAlgebra::Constant(dim);
  if (dim.is_static()) return Cat(constant);
  const std::string& terms = DimAlgebra::TermsText(dim);
  return constant == 0 ? terms : Cat(terms, constant > 0 ? "+" : "", constant);
}

std::optional<bool> IsLess(Dim a, Dim b) {
  if (ProvablyAtMost(b, a)) return false;
  if (ProvablyAtMost(a + 1, b)) return true;
  return std::nullopt;
}

bool IsNegative(Dim dim) {
  const std::optional<bool> negative = IsLess(dim, 0);
  if (!negative) RefuseFreeSizes({dim}, "needs a fixed size to tell whether ", dim, " is negative");
  return *negative;
}

bool IsStatic(const Dims& dims) {
  return dims.All([](Dim dim) { return dim.is_static(); });
}

Ints Sizes(const Dims& dims) {
  return dims.Map([](Dim dim) { return dim.size(); });
}

Dims SymbolsOf(const Dims& dims) {
  Dims all;
  for (const Dim dim : dims) {
    for (const Dim symbol : dim.symbols()) {
      if (!all.Contains(symbol)) all.push_back(symbol);
    }
  }
  return all;
}

FreeSizes FreeSizesOf(const Dims& dims) {
  const Dims symbols = SymbolsOf(dims);
  return {symbols.Map([](Dim symbol) { return ToString(symbol); }),
          symbols.Any([](Dim symbol) { return symbol.lowest() == 0; })};
}

Dim Product(const Dims& dims) {
  return std::accumulate(dims.begin(), dims.end(), Dim(1), std::multiplies<>());
}

}  // namespace liteconv
