// The structure of an MLIR bytecode file, whatever its dialects: tables, and a tree of ops that
// refer to the tables by index.
#pragma once

#include <optional>
#include <string_view>

#include "ir/base/bytes.h"
#include "ir/base/list.h"

namespace liteconv::xla::stablehlo {

// An attribute or a type. Only its dialect knows how to decode it.
struct Entry {
  std::string_view dialect;
  Bytes content;
  // False if the content is the entry's spelling in MLIR text.
  bool is_binary;
};

struct Region;

// Values are numbered through the whole file, in the order in which they are defined.
struct BytecodeOp {
  std::string_view dialect, name;
  // Indices of attributes. The dictionary holds those that the op's definition does not name.
  int64_t location = 0;
  std::optional<int64_t> dictionary;
  // The attributes that the op's definition names, in a layout of its dialect.
  Bytes properties;
  Ints operands;
  Ints result_types;
  int64_t first_result = 0;
  List<Region> regions;
};

struct Argument {
  int64_t value, type;
  std::optional<int64_t> location;
};

// StableHLO's regions have one block, so this is that block as well.
struct Region {
  List<Argument> arguments;
  List<BytecodeOp> ops;
};

struct Bytecode {
  // Keeps the strings alive.
  Bytes file;
  List<std::string_view> strings;
  List<Entry> attributes, types;
  Region top;
  int64_t value_count = 0;
};

// Refuses a file that is damaged, or is not in StableHLO's portable form.
Bytecode ReadBytecode(const Bytes& file);

}  // namespace liteconv::xla::stablehlo
