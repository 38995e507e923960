// The attributes of VHLO, and those of MLIR's own that JAX writes beside them. They are decoded on
// demand, since a file may also hold attributes of dialects that have no bearing on the result.
#pragma once

#include <optional>
#include <string_view>

#include "converter/xla/program/program.h"
#include "converter/xla/stablehlo/types.h"

namespace liteconv::xla::stablehlo {

// Texts are cut to this length, since each op that refers to one gets a copy.
inline constexpr size_t kLongestText = 500;

// Attributes are named by their index in the file's table.
class AttributeTable {
 public:
  AttributeTable(const Bytecode& file, TypeTable& types) : file_(file), types_(types) {}

  std::string_view Text(int64_t index) const;
  Ints Items(int64_t array) const;
  // Empty if the dictionary lacks the key.
  std::optional<int64_t> Find(int64_t dictionary, std::string_view key);
  Literal LiteralAt(int64_t index);

  // What a translation reads: a number, a text, or a list of integers. Empty for an attribute that
  // is absent. One of another kind becomes an empty text, which no translation accepts.
  std::optional<AttributeValue> ValueAt(int64_t index);

  // The name that the framework gave to a place in its program, or nothing.
  std::string_view NameOfLocation(int64_t index) const;

 private:
  // An attribute's code, and a cursor on what follows it.
  struct Opened {
    bool is_vhlo;
    int64_t code;
    Cursor rest;
  };

  Opened Open(int64_t index) const;
  AttributeValue NumberFrom(Cursor cursor) const;
  Ints IntegersAt(int64_t index);

  const Bytecode& file_;
  TypeTable& types_;
  // How many entries of dictionaries were searched. Any number of ops can share a long one.
  int64_t work_ = 0;
};

}  // namespace liteconv::xla::stablehlo
