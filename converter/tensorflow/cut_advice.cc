#include "converter/tensorflow/cut_advice.h"

namespace liteconv::tensorflow {
namespace {

// The tensors between a signature's inputs and outputs, each with the nearest one through which all
// its paths to the outputs go.
class Funnels {
 public:
  Funnels(CallTree& tree, const Interface& interface)
      : tree_(tree), cuts_(CutsAt(interface.inputs)) {
    for (const Port& output : interface.outputs) Add(output.tensor);
    for (const Port& output : interface.outputs) Join(tree.Enter(output.tensor, cuts_), kEnd);
    // Users come first, so the funnel of each is final before its operands need it.
    for (int64_t i = order_.size() - 1; i >= 0; --i) {
      for (const Endpoint operand : OperandsOf(order_[i])) Join(operand, i);
    }
  }

  const List<Endpoint>& tensors() const { return order_; }

  // The first tensor after the node that all its results pass through.
  std::optional<Endpoint> After(Site site) const {
    int64_t funnel = kUnknown;
    for (int64_t i = 0; i < order_.size(); ++i) {
      if (order_[i].site.id() == site.id()) funnel = Common(funnel, funnels_[i]);
    }
    return funnel < order_.size() ? std::optional(order_[funnel]) : std::nullopt;
  }

 private:
  static constexpr int64_t kEnd = INT64_MAX - 1;
  static constexpr int64_t kUnknown = INT64_MAX;

  List<Endpoint> OperandsOf(Endpoint tensor) const {
    if (cuts_.contains(tensor)) return {};
    return tree_.Operands(tensor.site).Map([&](Endpoint each) { return tree_.Enter(each, cuts_); });
  }

  void Add(Endpoint output) {
    List<std::pair<Endpoint, bool>> pending = {{tree_.Enter(output, cuts_), false}};
    while (!pending.empty()) {
      const auto [tensor, is_ready] = pending.back();
      pending.pop_back();
      if (is_ready) {
        positions_[tensor] = order_.size();
        order_.push_back(tensor);
        funnels_.push_back(kUnknown);
      } else if (positions_.emplace(tensor, 0).second) {
        pending.emplace_back(tensor, true);
        for (const Endpoint operand : OperandsOf(tensor)) pending.emplace_back(operand, false);
      }
    }
  }

  // A loop's edge back is no path to the outputs.
  void Join(Endpoint tensor, int64_t user) {
    const int64_t position = positions_.at(tensor);
    if (position < user) funnels_[position] = Common(funnels_[position], user);
  }

  int64_t Common(int64_t a, int64_t b) const {
    if (a == kUnknown) return b;
    while (a != b && std::min(a, b) < kEnd) {
      int64_t& earlier = a < b ? a : b;
      earlier = funnels_[earlier];
    }
    return std::min(a, b);
  }

  CallTree& tree_;
  Cuts cuts_;
  // Operands first. A funnel is a position in that order.
  List<Endpoint> order_;
  Ints funnels_;
  absl::flat_hash_map<Endpoint, int64_t> positions_;
};

// The parts of a sparse or a ragged tensor, which are no one input.
bool YieldsSeveral(const std::string& op) {
  return op.starts_with("StringSplit") || op.starts_with("UnicodeDecode") || op == "StringNGrams";
}

}  // namespace

bool IsStringOp(const std::string& op) {
  const List<std::string_view> starts = {"AsString", "ReduceJoin", "Regex",  "StaticRegex",
                                         "String",   "Substr",     "Unicode"};
  return starts.Any([&](std::string_view start) { return op.starts_with(start); });
}

Message AdviceOnStringOps(CallTree& tree, const Interface& interface) {
  const Funnels funnels(tree, interface);
  List<Port> candidates = interface.inputs;
  for (const Endpoint tensor : funnels.tensors()) {
    if (!IsStringOp(tensor.site.op()) || TensorsOf(candidates).Contains(tensor)) continue;
    const std::optional<Endpoint> cut =
        YieldsSeveral(tensor.site.op()) ? funnels.After(tensor.site) : tensor;
    if (!cut) return {};
    if (TensorsOf(candidates).Contains(*cut)) continue;
    candidates.push_back(
        {Cat(cut->site.name(), cut->output > 0 ? Cat(':', cut->output) : ""), *cut});
  }
  if (candidates.size() == interface.inputs.size()) return {};
  const Funnels rest(tree, {interface.name, candidates, interface.outputs});
  const auto names = [&](const List<Port>& ports) {
    return ports.Filter([&](const Port& port) { return rest.tensors().Contains(port.tensor); })
        .Map(std::mem_fn(&Port::name));
  };
  const Message signature = interface.name == kDefaultSignature
                                ? Message()
                                : Message(Setting{Option::kSignature, interface.name}, ' ');
  return Message("no builtin works on the text of a string; let the app compute ",
                 Join(names(candidates.Sub(interface.inputs.size())).Map(Quote), " and "),
                 ", and convert the rest with ", signature,
                 Setting{Option::kInputs, Join(names(candidates), ",")});
}

}  // namespace liteconv::tensorflow
