// What the importers' tables of ops have in common.
#pragma once

#include <algorithm>
#include <string_view>

#include "converter/source/supported_op.h"
#include "ir/build.h"

namespace liteconv {

// Lets a translation return one value or several.
struct Results {
  Results(Value value) : values{value} {}                // NOLINT(google-explicit-constructor)
  Results(Values values) : values(std::move(values)) {}  // NOLINT(google-explicit-constructor)

  Values values;
};

// A `Row` has a `name` and `limits`.
template <typename Row>
class RowsByName {
 public:
  explicit RowsByName(List<Row> rows) : rows_(std::move(rows)) {
    std::ranges::sort(rows_, {}, &Row::name);
  }

  // Null for an unsupported op.
  const Row* Find(std::string_view name) const {
    const auto row = std::ranges::lower_bound(rows_, name, {}, &Row::name);
    return row != rows_.end() && row->name == name ? &*row : nullptr;
  }

  List<SupportedOp> Supported() const {
    return rows_.Map([](const Row& row) {
      return SupportedOp{std::string(row.name), std::string(row.limits)};
    });
  }

 private:
  List<Row> rows_;
};

// Translations of ops that have no attributes.
inline auto Direct(const Op& target) {
  return [&target](auto& op) { return Build(target, op.operands()); };
}
inline auto Unary(Value (*function)(Value)) {
  return [=](auto& op) { return function(op[0]); };
}
inline auto Binary(Value (*function)(Value, Value)) {
  return [=](auto& op) { return function(op[0], op[1]); };
}

}  // namespace liteconv
