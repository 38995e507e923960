#include "ir/text_form/printer.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "ir/constants/string_table.h"
#include "ir/ops/leaves.h"

namespace liteconv {
namespace {

// A shared constant that is longer than this gets a line of its own.
constexpr int64_t kMostElementsRepeated = 8;

std::string PrintName(const std::string& name) {
  const bool is_word = !name.empty() && !absl::ascii_isdigit(name[0]) && !ParseDType(name) &&
                       std::all_of(name.begin(), name.end(),
                                   [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
  return is_word ? name : Quote(name);
}

class Printer {
 public:
  explicit Printer(const PrintOptions& options) : options_(options) {}

  std::string Print(const Graph& graph) {
    std::string text = Cat("graph ", PrintName(graph.name()), " {\n");
    for (const Variable& each : graph.variables()) {
      text += Cat("  variable ", PrintName(each.name), " = ", PrintTensor(each.initial), '\n');
    }
    for (const Node* node : graph.InOrder()) {
      if (node->Is(ops::kInput)) {
        names_[node->result()] = PrintName(node->name());
        text += Cat("  input ", PrintName(node->name()), ": ", PrintType(node->type()), '\n');
      } else if (!node->Is(ops::kOutput) && !IsInline(*node)) {
        text += Cat("  ", PrintNode(*node), '\n');
      }
    }
    for (const Node* output : graph.outputs()) {
      text +=
          Cat("  output ", PrintName(output->name()), " = ", PrintUse(output->operand(0)), '\n');
    }
    return text + "}\n";
  }

 private:
  static bool IsInline(const Node& node) {
    return node.Is(ops::kConstant) &&
           (node.result().HasOneUse() || node[kValue].count() <= kMostElementsRepeated);
  }

  std::string PrintUse(Value value) const {
    return IsInline(value.node()) ? PrintTensor(*value.constant()) : names_.at(value);
  }

  std::string PrintNode(const Node& node) {
    List<std::string> arguments = node.operands().Map([&](Value v) { return PrintUse(v); });
    for (const AttrKey* key : node.op().keys) {
      arguments.push_back(Cat(key->name, '=', PrintAttr(node.attrs().Find(*key))));
    }
    const Values results = node.results();
    const auto names = results.Map([&](Value v) { return names_[v] = Cat('%', next_number_++); });
    std::string text =
        Cat(Join(names, ", "), " = ", node.op().name, '(', Join(arguments, ", "), ')');
    // A quantized type is never left out, since the parser could not infer it.
    if (options_.types || node.has_quantized_result()) {
      text += " : " + Join(results.Map([&](Value v) { return PrintType(v.type()); }), ", ");
    }
    if (options_.origins && !node.name().empty()) text += " @" + Quote(node.name());
    return text;
  }

  std::string PrintType(const Type& type) const { return ToString(type, options_.most_elements); }

  std::string PrintAttr(const AttrValue& value) const {
    return std::visit(
        [&]<typename T>(const T& held) {
          if constexpr (std::same_as<T, Tensor>) {
            return PrintTensor(held);
          } else if constexpr (std::same_as<T, Subgraph>) {
            const std::string text = Printer(options_).Print(*held);
            return absl::StrReplaceAll(text.substr(0, text.size() - 1), {{"\n", "\n  "}});
          } else {
            return Cat(held);
          }
        },
        value);
  }

  std::string PrintTensor(const Tensor& tensor) const {
    return Cat(tensor.type(), '{', PrintElements(tensor), '}');
  }

  std::string PrintElements(Tensor tensor) const {
    if (tensor.Splat()) {
      const Ints ones(tensor.rank(), 1);
      tensor = tensor.Sliced(Ints(tensor.rank(), 0), ones, ones);
    }
    if (tensor.count() > options_.most_elements) return "...";
    if (tensor.dtype() == DType::kString) return Join(TextsOf(tensor).Map(Quote), ",");
    if (tensor.dtype() == DType::kF64) return Join(tensor.values<double>(), ",");
    if (IsFloat(tensor.dtype())) return Join(tensor.values<float>(), ",");
    return Join(tensor.values<int64_t>(), ",");
  }

  PrintOptions options_;
  absl::flat_hash_map<Value, std::string> names_;
  int64_t next_number_ = 0;
};

}  // namespace

std::string Print(const Graph& graph, const PrintOptions& options) {
  return Printer(options).Print(graph);
}

std::string Print(const Model& model, const PrintOptions& options) {
  return Join(model.graphs.Map([&](const auto& graph) { return Print(*graph, options); }), "\n");
}

}  // namespace liteconv
