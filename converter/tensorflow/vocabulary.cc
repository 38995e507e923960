#include "converter/tensorflow/vocabulary.h"

#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "converter/source/format.h"
#include "ir/constants/string_table.h"
#include "ir/types/axes.h"

namespace liteconv::tensorflow {
namespace {

// Any other index is that of a column.
constexpr int64_t kLineNumber = -1;
constexpr int64_t kWholeLine = -2;

// TensorFlow drops every carriage return, and keeps a byte order mark as part of the first key.
List<std::string> LinesOf(std::string_view text, int64_t most) {
  RequireNoLfsPointer(text);
  auto lines = List<std::string>::From(std::vector<std::string>(
      absl::StrSplit(absl::StrReplaceAll(std::string(text), {{"\r", ""}}), '\n')));
  if (lines.back().empty()) lines.pop_back();
  Require(lines.size() >= most, Code::kDamagedFile, "it has ", lines.size(), " lines, and not ",
          most);
  return most < 0 ? lines : lines.Sub(0, most);
}

Tensor Parsed(const List<std::string>& fields, DType dtype) {
  const Ints sizes = {fields.size()};
  if (dtype == DType::kString) return StringTensor(sizes, List<std::string_view>::From(fields));
  const auto numbers = [&]<typename Number>(bool (*parse)(absl::string_view, Number*)) {
    return Tensor::Of(dtype, sizes, fields.Map([&](const std::string& field) {
      Number number = 0;
      Require(parse(field, &number), Code::kDamagedFile, Quote(field), " is no ", dtype);
      return number;
    }));
  };
  return IsFloat(dtype) ? numbers(absl::SimpleAtod) : numbers(absl::SimpleAtoi<int64_t>);
}

}  // namespace

List<Tensor> ReadVocabulary(std::string_view text, const proto::NodeDef& initializer,
                            const proto::NodeDef& table) {
  const proto::AttrValue* most = FindAttr(initializer, "vocab_size");
  const proto::AttrValue* delimiter = FindAttr(initializer, "delimiter");
  const List<std::string> lines = LinesOf(text, most != nullptr ? most->i() : -1);
  const auto column = [&](std::string_view index_name, std::string_view type_name) {
    const int64_t index = AttrOf(initializer, index_name).i();
    const auto field = [&](int64_t row) {
      Require(!lines[row].empty(), Code::kDamagedFile, "line ", row + 1, " is empty");
      if (index == kWholeLine) return lines[row];
      if (index == kLineNumber) return Cat(Dim(row) + AttrOf(initializer, "offset").i());
      const std::vector<std::string> fields =
          absl::StrSplit(lines[row], delimiter != nullptr ? delimiter->s() : "\t");
      Require(index >= 0 && index < std::ssize(fields), Code::kDamagedFile, "line ", row + 1,
              " has too few columns");
      return fields[index];
    };
    return Parsed(Range(lines.size()).Map(field), ToDType(AttrOf(table, type_name).type()));
  };
  return {column("key_index", "key_dtype"), column("value_index", "value_dtype")};
}

}  // namespace liteconv::tensorflow
