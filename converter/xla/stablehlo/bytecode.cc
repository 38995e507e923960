#include "converter/xla/stablehlo/bytecode.h"

#include <bit>
#include <map>

#include "converter/source/format.h"
#include "converter/xla/stablehlo/cursor.h"
#include "ir/base/limits.h"

namespace liteconv::xla::stablehlo {
namespace {

constexpr int64_t kBytecodeVersion = 6;

enum SectionId : uint8_t {
  kStrings = 0,
  kDialects = 1,
  kEntries = 2,
  kEntrySizes = 3,
  kOps = 4,
  kProperties = 8,
};

// The bits of the byte that says which parts an op has.
enum OpPart : uint8_t {
  kHasDictionary = 0x01,
  kHasResults = 0x02,
  kHasOperands = 0x04,
  kHasSuccessors = 0x08,
  kHasRegions = 0x10,
  kHasUseOrders = 0x20,
  kHasProperties = 0x40,
};

struct Section {
  int id;
  Bytes content;
};

// The order of each value's uses, which has no bearing on what the program computes.
void SkipUseOrders(Cursor& cursor, int64_t value_count) {
  for (int64_t left = value_count > 1 ? cursor.Count() : 1; left > 0; --left) {
    if (value_count > 1) cursor.Number();
    for (int64_t uses = cursor.WithFlag().number; uses > 0; --uses) cursor.Number();
  }
}

// The values that an op can name. A region reserves a run of numbers after those of the regions
// around it, and its ops fill that run in order.
struct Numbering {
  static constexpr int64_t kUndefined = -1;

  Ints values;
  int64_t next = 0;
};

class Reader {
 public:
  explicit Reader(const Bytes& file) { result_.file = file; }

  Bytecode Read() && {
    Cursor cursor(result_.file);
    ReadHeader(cursor);
    std::map<int, Bytes> sections;
    while (!cursor.at_end()) {
      const Section section = ReadSection(cursor);
      Require(sections.emplace(section.id, section.content).second, "a section repeats");
    }
    for (const int id : {kStrings, kDialects, kEntries, kEntrySizes, kOps}) {
      Require(sections.contains(id), "a section is missing");
    }
    ReadStrings(Cursor(sections[kStrings]));
    ReadDialects(Cursor(sections[kDialects]));
    ReadEntries(Cursor(sections[kEntrySizes]), Cursor(sections[kEntries]));
    if (Cursor blobs(sections[kProperties]); !blobs.at_end()) {
      properties_ = blobs.Each([&] { return blobs.Blob(); });
    }
    Cursor ops(sections[kOps]);
    Numbering none;
    result_.top = ReadBlock(ops, none, 0);
    return std::move(result_);
  }

 private:
  struct OpName {
    std::string_view dialect, name;
  };

  static void ReadHeader(Cursor& cursor) {
    Require(cursor.Take(kMlirMagic.size()).text() == kMlirMagic, "it is no MLIR bytecode");
    const int64_t version = cursor.Number();
    std::string producer;
    while (const uint8_t letter = cursor.Byte()) producer += static_cast<char>(letter);
    Require(producer.starts_with("StableHLO"), Code::kUnknownFormat,
            "this MLIR bytecode is not StableHLO's portable form, and changes between releases",
            Advice("make it portable with ", kHowToSerializeStableHlo));
    Require(version == kBytecodeVersion, Code::kUnknownFormat, Quote(producer),
            " wrote bytecode version ", version, ", and liteconv reads version ", kBytecodeVersion,
            Advice("serialize the module for a StableHLO version from 1.0.0 on"));
  }

  Section ReadSection(Cursor& cursor) const {
    constexpr int kIsAligned = 0x80;
    const int id = cursor.Byte();
    const int64_t length = cursor.Number();
    if ((id & kIsAligned) != 0) {
      const uint64_t alignment = cursor.Bits();
      Require(std::has_single_bit(alignment), "an alignment is no power of two");
      while ((cursor.address() - result_.file.data()) % alignment != 0) cursor.Byte();
    }
    return {id & ~kIsAligned, cursor.Take(length)};
  }

  // The lengths come last first, and count the zero that ends each string.
  void ReadStrings(Cursor cursor) {
    const Ints lengths = cursor.Numbers();
    for (int64_t i = lengths.size() - 1; i >= 0; --i) {
      result_.strings.push_back(cursor.Take(lengths[i]).Sub(0, lengths[i] - 1).text());
    }
  }

  void ReadDialects(Cursor cursor) {
    dialects_ = cursor.Each([&] {
      const auto [name, has_version] = cursor.WithFlag();
      if (has_version) ReadSection(cursor);
      return result_.strings[name];
    });
    const int64_t op_count = cursor.Count();
    while (op_names_.size() < op_count) {
      const std::string_view dialect = dialects_[cursor.Number()];
      op_names_ += cursor.Each([&] {
        return OpName{dialect, result_.strings[cursor.WithFlag().number]};
      });
    }
  }

  void ReadEntries(Cursor sizes, Cursor contents) {
    const int64_t attribute_count = sizes.Count();
    const int64_t type_count = sizes.Count();
    const auto read_table = [&](int64_t count) {
      List<Entry> table;
      while (table.size() < count) {
        const std::string_view dialect = dialects_[sizes.Number()];
        table += sizes.Each([&] {
          const auto [size, is_binary] = sizes.WithFlag();
          return Entry{dialect, contents.Take(size), is_binary};
        });
      }
      return table;
    };
    result_.attributes = read_table(attribute_count);
    result_.types = read_table(type_count);
  }

  int64_t Define(Numbering& numbering) {
    Require(numbering.next < numbering.values.size(), "a region has more values than it declares");
    return numbering.values[numbering.next++] = result_.value_count++;
  }

  // NOLINTBEGIN(misc-no-recursion): as deep as regions nest, which ReadRegion() limits.
  Region ReadRegion(Cursor& cursor, Numbering& numbering, int64_t depth) {
    Require(depth <= limits::kNesting, Code::kOverLimit, "regions nest deeper than the limit of ",
            limits::kNesting);
    const int64_t block_count = cursor.Number();
    if (block_count == 0) return {};
    Require(block_count == 1, "a region has several blocks");
    const int64_t outer_size = numbering.values.size();
    const int64_t outer_next = std::exchange(numbering.next, outer_size);
    const int64_t value_count = cursor.Count();
    reserved_ += value_count;
    Require(reserved_ <= limits::kNodes, Code::kOverLimit, "it has more values than the limit of ",
            limits::kNodes);
    numbering.values.resize(outer_size + value_count, Numbering::kUndefined);
    Region region = ReadBlock(cursor, numbering, depth);
    numbering.values.resize(outer_size);
    numbering.next = outer_next;
    return region;
  }

  Region ReadBlock(Cursor& cursor, Numbering& numbering, int64_t depth) {
    Region block;
    const auto [op_count, has_arguments] = cursor.WithFlag();
    if (has_arguments) {
      block.arguments = cursor.Each([&] {
        const auto [type, has_location] = cursor.WithFlag();
        return Argument{Define(numbering), type,
                        has_location ? std::optional(cursor.Number()) : std::nullopt};
      });
      if (cursor.Byte() != 0) SkipUseOrders(cursor, block.arguments.size());
    }
    while (block.ops.size() < op_count) block.ops.push_back(ReadOp(cursor, numbering, depth));
    return block;
  }

  BytecodeOp ReadOp(Cursor& cursor, Numbering& numbering, int64_t depth) {
    Require(++op_count_ <= limits::kNodes, Code::kOverLimit, "it has more ops than the limit of ",
            limits::kNodes);
    const auto [dialect, name] = op_names_[cursor.Number()];
    const int parts = cursor.Byte();
    BytecodeOp op = {.dialect = dialect, .name = name, .location = cursor.Number()};
    if ((parts & kHasDictionary) != 0) op.dictionary = cursor.Number();
    if ((parts & kHasProperties) != 0) op.properties = properties_[cursor.Number()];
    if ((parts & kHasResults) != 0) op.result_types = cursor.Numbers();
    if ((parts & kHasOperands) != 0) op.operands = numbering.values.Pick(cursor.Numbers());
    Require(!op.operands.Contains(Numbering::kUndefined), "a value is used before it is defined");
    Require((parts & kHasSuccessors) == 0, "an op jumps to another block");
    if ((parts & kHasUseOrders) != 0) SkipUseOrders(cursor, op.result_types.size());
    if ((parts & kHasRegions) != 0) op.regions = ReadRegions(cursor, numbering, depth + 1);
    // The results come after the regions, which therefore cannot use them.
    op.first_result = result_.value_count;
    for (int64_t i = 0; i < op.result_types.size(); ++i) Define(numbering);
    return op;
  }

  // The regions of an op that uses no outer value have a section and a numbering to themselves.
  List<Region> ReadRegions(Cursor& cursor, Numbering& numbering, int64_t depth) {
    const auto [count, is_isolated] = cursor.WithFlag();
    Cursor own_section(is_isolated ? ReadSection(cursor).content : Bytes());
    Numbering own_numbering;
    List<Region> regions;
    while (regions.size() < count) {
      regions.push_back(is_isolated ? ReadRegion(own_section, own_numbering, depth)
                                    : ReadRegion(cursor, numbering, depth));
    }
    return regions;
  }
  // NOLINTEND(misc-no-recursion)

  Bytecode result_;
  List<std::string_view> dialects_;
  List<OpName> op_names_;
  List<Bytes> properties_;
  int64_t op_count_ = 0, reserved_ = 0;
};

}  // namespace

Bytecode ReadBytecode(const Bytes& file) { return Reader(file).Read(); }

}  // namespace liteconv::xla::stablehlo
