#include "ir/text_form/parser.h"

#include <charconv>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/charconv.h"
#include "ir/base/limits.h"
#include "ir/constants/string_table.h"
#include "ir/evaluate/evaluator.h"
#include "ir/ops/leaves.h"
#include "ir/ops/quantization.h"
#include "ir/ops/stored.h"
#include "ir/quantization_verifier.h"
#include "ir/text_form/lexer.h"
#include "ir/types/axes.h"
#include "ir/verifier.h"

namespace liteconv {
namespace {

template <typename Named>
const Named& FindByName(const List<const Named*>& all, std::string_view name,
                        std::string_view kind) {
  for (const Named* each : all) {
    if (each->name == name) return *each;
  }
  Refuse("there is no ", kind, ' ', Quote(name),
         Suggestion(name, all.Map([](const Named* each) { return std::string(each->name); })));
}

class Parser {
 public:
  explicit Parser(std::string_view text) : lexer_(text) {}

  Model ParseModel() {
    Model model;
    InContext([&] { return Cat("line ", statement_line_ > 0 ? statement_line_ : lexer_.line()); },
              [&] {
                do {
                  lexer_.Expect("graph");
                  Graph& graph = model.AddSignature(std::make_unique<Graph>(lexer_.TakeName()));
                  computed_sizes_.clear();
                  ParseStatements(graph);
                  Verify(graph);
                } while (!lexer_.token().empty());
              });
    return model;
  }

 private:
  // A subgraph sees none of the values around it.
  void ParseStatements(Graph& graph) {
    Graph* const outer = std::exchange(graph_, &graph);
    const int64_t outer_line = std::exchange(statement_line_, 0);
    auto outer_values = std::exchange(values_, {});
    lexer_.Expect("{");
    while (!lexer_.Accept("}")) {
      statement_line_ = lexer_.line();
      ParseStatement();
      statement_line_ = 0;
    }
    graph_ = outer;
    statement_line_ = outer_line;
    values_ = std::move(outer_values);
  }

  void ParseStatement() {
    if (lexer_.Accept("input")) {
      const std::string name = lexer_.TakeName();
      lexer_.Expect(":");
      const Value input = graph_->AddInput(name, ParseType());
      VerifyQuantization(input.node());
      Define(Quote(name), input);
    } else if (lexer_.Accept("variable")) {
      const std::string name = lexer_.TakeName();
      lexer_.Expect("=");
      graph_->SetVariable({name, ParseTensor()});
    } else if (lexer_.Accept("output")) {
      const std::string name = lexer_.TakeName();
      lexer_.Expect("=");
      graph_->AddOutput(name, ParseOperand());
    } else {
      ParseNode();
    }
  }

  void ParseNode() {
    List<std::string> names;
    do {
      if (!lexer_.token().starts_with('%')) lexer_.Expected("input, output, a %value or }");
      names.emplace_back(lexer_.Take());
    } while (lexer_.Accept(","));
    lexer_.Expect("=");
    const Op& op = FindByName(AllOps(), lexer_.TakeName(), "op");
    Values operands;
    List<Attr> attrs;
    ParseList("(", ")", [&] {
      Lexer ahead = lexer_;
      ahead.Take();
      if (ahead.token() != "=") return operands.push_back(ParseOperand());
      const AttrKey& key = FindByName(op.keys, lexer_.TakeName(), Cat(op.name, " attribute"));
      lexer_.Take();
      attrs.push_back({&key, key.example()});
      std::visit([&](auto& value) { ParseInto(value); }, attrs.back().value);
    });
    List<Type> declared;
    while (lexer_.Accept(declared.empty() ? ":" : ",")) declared.push_back(ParseType());
    graph_->set_origin(lexer_.Accept("@") ? lexer_.TakeName() : "");

    // With its scale and zero point as operands, `stored` is another name for `dequantize`.
    const bool is_dequantize = &op == &ops::kStored && operands.size() == 3;
    const Node& node = graph_->Add(is_dequantize ? ops::kDequantize : op, operands, Attrs(attrs));
    const Values results = node.results();
    Require(names.size() == results.size(), op.name, " has ", results.size(), " results");
    for (int64_t i = 0; i < results.size(); ++i) Define(names[i], results[i]);
    for (int64_t i = 0; i < declared.size(); ++i) {
      Require(AreCompatible(declared[i], results[i].type()), names[i], " is declared as ",
              declared[i], ", but is ", results[i].type());
      if (declared[i].is_quantized()) graph_->SetQuantization(results[i], declared[i].quantization);
    }
    VerifyQuantization(node);
  }

  void Define(const std::string& name, Value value) {
    Require(values_.emplace(name, value).second, name, " is defined twice");
  }

  // An input may be named like an element type.
  bool AtConstant() const {
    if (!ParseDType(lexer_.token())) return false;
    Lexer ahead = lexer_;
    ahead.Take();
    return ahead.token() == "[";
  }

  Value ParseOperand() {
    if (AtConstant()) return Constant(*graph_, ParseTensor());
    const std::string name =
        lexer_.token().starts_with('%') ? std::string(lexer_.Take()) : Quote(lexer_.TakeName());
    const auto found = values_.find(name);
    Require(found != values_.end(), name, " is not defined above");
    return found->second;
  }

  template <typename ParseItem>
  void ParseList(std::string_view open, std::string_view close, const ParseItem& parse_item) {
    lexer_.Expect(open);
    while (!lexer_.Accept(close)) {
      parse_item();
      if (lexer_.token() != close) lexer_.Expect(",");
    }
  }

  template <typename T>
  T ParseAs() {
    T value{};
    ParseInto(value);
    return value;
  }

  template <typename T>
  void ParseInto(List<T>& list) {
    ParseList("[", "]", [&] { list.push_back(ParseAs<T>()); });
  }

  template <typename Number>
    requires std::is_arithmetic_v<Number>
  void ParseInto(Number& number) {
    const std::string_view sign = lexer_.Accept("-") ? "-" : "";
    const std::string text = Cat(sign, lexer_.token());
    const char* const stop = text.data() + text.size();
    const auto [end, error] = [&] {
      // Not every C++ library reads floats.
      if constexpr (std::floating_point<Number>) {
        return absl::from_chars(text.data(), stop, number);
      } else {
        return std::from_chars(text.data(), stop, number);
      }
    }();
    if (error != std::errc() || end != stop) {
      lexer_.Expected(std::integral<Number> ? "an integer" : "a number");
    }
    lexer_.Take();
  }

  void ParseInto(bool& flag) {
    flag = lexer_.Accept("true");
    if (!flag && !lexer_.Accept("false")) lexer_.Expected("true or false");
  }

  void ParseInto(DType& dtype) {
    const std::optional<DType> parsed = ParseDType(lexer_.token());
    if (!parsed) lexer_.Expected("an element type such as f32");
    lexer_.Take();
    dtype = *parsed;
  }

  void ParseInto(Tensor& tensor) { tensor = ParseTensor(); }
  // In an attribute, a type is always plain.
  void ParseInto(Type& type) { type = {ParseAs<DType>(), ParseAs<Dims>()}; }

  void ParseInto(Subgraph& subgraph) {
    lexer_.Expect("graph");
    subgraph = std::make_shared<Graph>(lexer_.TakeName(), *graph_);
    ParseStatements(*subgraph);
    subgraph->Detach();
  }

  void ParseInto(Dim& dim) { dim = ParseSum(0); }

  Dim ParseSum(int64_t depth) {
    Require(depth < limits::kNesting, "a size is nested too deeply");
    Dim sum = 0;
    do {
      Dim product = lexer_.Accept("-") ? -1 : 1;
      do {
        product = product * ParseFactor(depth);
      } while (lexer_.Accept("*"));
      sum = sum + product;
    } while (lexer_.Accept("+") || lexer_.token() == "-");
    return sum;
  }

  Dim ParseFactor(int64_t depth) {
    if (lexer_.token().size() > 1 && lexer_.token().starts_with('?')) {
      const auto [entry, is_new] = computed_sizes_.try_emplace(std::string(lexer_.Take()));
      return is_new ? entry->second = graph_->NewSize() : entry->second;
    }
    if (!lexer_.AtWord()) return ParseAs<int64_t>();
    const std::string_view word = lexer_.Take();
    if (!lexer_.Accept("(")) return Dim::Symbol(word);
    const Dim a = ParseSum(depth + 1);
    lexer_.Expect(",");
    const Dim b = ParseSum(depth + 1);
    lexer_.Expect(")");
    Require(word == "div" || word == "max" || word == "min", Quote(word),
            " is not div, max or min");
    return word == "div" ? FloorDiv(a, b) : word == "max" ? Max(a, b) : Min(a, b);
  }

  Type ParseType() {
    const auto dtype = ParseAs<DType>();
    const SharedQuantization quantization = lexer_.token() == "<" ? ParseQuantization() : nullptr;
    return {dtype, ParseAs<Dims>(), quantization};
  }

  SharedQuantization ParseQuantization() {
    lexer_.Expect("<");
    const std::optional<StorageType> storage = ParseStorageType(lexer_.token());
    if (!storage) lexer_.Expected("a storage type such as i8");
    lexer_.Take();
    const auto axis = AcceptField("axis") ? std::optional(ParseAs<int64_t>()) : std::nullopt;
    const auto block_size =
        axis && AcceptField("block") ? std::optional(ParseAs<int64_t>()) : std::nullopt;
    if (!AcceptField("scale")) {
      lexer_.Accept(",");
      lexer_.Expected("a scale");
    }
    const List<float> scales = axis ? ParseOneOrList<float>() : List<float>{ParseAs<float>()};
    Ints zero_points = {0};
    if (AcceptField("zero_point")) {
      zero_points = axis ? ParseOneOrList<int64_t>() : Ints{ParseAs<int64_t>()};
    }
    lexer_.Expect(">");
    if (block_size) return PerBlock(*storage, *axis, *block_size, scales, zero_points);
    return axis ? PerAxis(*storage, *axis, scales, zero_points)
                : PerTensor(*storage, scales[0], zero_points[0]);
  }

  // Takes `,name=` if that comes next.
  bool AcceptField(std::string_view name) {
    Lexer ahead = lexer_;
    if (!ahead.Accept(",") || !ahead.Accept(name) || !ahead.Accept("=")) return false;
    lexer_ = ahead;
    return true;
  }

  template <typename Number>
  List<Number> ParseOneOrList() {
    Lexer ahead = lexer_;
    if (!ahead.Accept("[")) return {ParseAs<Number>()};
    Require(ahead.token() != ".", "this type's parameters were left out of the text");
    return ParseAs<List<Number>>();
  }

  Tensor ParseTensor() {
    const auto dtype = ParseAs<DType>();
    const auto sizes = ParseAs<Ints>();
    Lexer ahead = lexer_;
    ahead.Expect("{");
    Require(ahead.token() != ".", "this constant's values were left out of the text");
    if (ahead.Accept("random")) {
      ahead.Expect("}");
      lexer_ = ahead;
      Require(ElementCount(sizes) <= limits::kFoldedElements, "a random constant is too large");
      return RandomTensor(dtype, sizes, next_seed_++);
    }
    if (dtype == DType::kString) return ParseStrings(sizes);
    if (dtype == DType::kF64) return ParseElements<double>(dtype, sizes);
    return IsFloat(dtype) ? ParseElements<float>(dtype, sizes)
                          : ParseElements<int64_t>(dtype, sizes);
  }

  Tensor ParseStrings(const Ints& sizes) {
    List<std::string> texts;
    ParseList("{", "}", [&] { texts.push_back(lexer_.TakeName()); });
    return StringTensor(texts.size() == 1 ? Ints() : sizes, List<std::string_view>::From(texts))
        .Broadcast(sizes);
  }

  template <typename Wide>
  Tensor ParseElements(DType dtype, const Ints& sizes) {
    List<Wide> values;
    ParseList("{", "}", [&] {
      values.push_back(ParseAs<Wide>());
      const auto value = static_cast<double>(values.back());
      Require(IsFloat(dtype) || (value >= Lowest(dtype) && value <= Highest(dtype)), values.back(),
              " is out of range for ", dtype);
    });
    if (values.size() == 1) return Tensor::Of(dtype, {}, values).Broadcast(sizes);
    Require(values.size() == ElementCount(sizes), dtype, sizes, " needs ", ElementCount(sizes),
            " values or one, but has ", values.size());
    return Tensor::Of(dtype, sizes, values);
  }

  Lexer lexer_;
  int64_t statement_line_ = 0;
  Graph* graph_ = nullptr;
  absl::flat_hash_map<std::string, Value> values_;
  absl::flat_hash_map<std::string, Dim> computed_sizes_;
  uint64_t next_seed_ = 1000;
};

}  // namespace

Model Parse(std::string_view text) { return Parser(text).ParseModel(); }

}  // namespace liteconv
