#include "converter/tensorflow/walker.h"

#include "converter/source/format.h"
#include "converter/tensorflow/op_table.h"

namespace liteconv::tensorflow {
namespace {

std::string AdviceOn(const std::string& op) {
  if (op == "XlaCallModule") return Cat("instead of using jax2tf, ", kHowToExportJax);
  if (IsAssignment(op))
    return "variables are frozen, so export the model with training=False and without state";
  if (op.find("Random") != std::string::npos)
    return "if this is dropout, export the model with training=False";
  return "";
}

}  // namespace

void Walker::Feed(Endpoint tensor, Value value) {
  if (!cuts_.insert(tensor).second)
    Refuse("two inputs are the same tensor, ", Quote(tensor.site.name()));
  fed_[tensor] = value;
}

Value Walker::Import(Endpoint tensor) {
  tensor = model_.tree.Enter(tensor, cuts_);
  Start(tensor);
  while (!path_.empty()) {
    Visit& visit = path_.back();
    if (visit.next < visit.operands.size()) {
      Start(visit.operands[visit.next++]);
      continue;
    }
    Values results = Translate(visit);
    states_[visit.site.id()] = {true, std::move(results)};
    path_.pop_back();
  }
  return ValueOf(tensor);
}

void Walker::RejectAssignments(const List<Endpoint>& tensors) {
  for (const Site site : model_.tree.Executed(tensors, cuts_)) {
    if (IsAssignment(site.op()) && model_.tree.Callee(site) == nullptr) ReportUnsupported(site);
  }
}

void Walker::Start(Endpoint tensor) {
  if (cuts_.contains(tensor)) return;
  const auto [entry, is_new] = states_.try_emplace(tensor.site.id());
  if (is_new) {
    const auto entered = [&](Endpoint operand) { return model_.tree.Enter(operand, cuts_); };
    path_.push_back({tensor.site, model_.tree.Operands(tensor.site).Map(entered)});
  } else if (!entry->second.is_done && !std::exchange(has_seen_cycle_, true)) {
    ReportCycle(tensor.site);
  }
}

void Walker::ReportCycle(Site site) {
  constexpr int64_t kMostNamed = 8;
  List<std::string> names = {Quote(site.name())};
  for (int64_t i = path_.size() - 1; i >= 0; --i) {
    const Site user = path_[i].site;
    // A loop of TensorFlow 1 is a proper cycle, whose ops are reported.
    if (user.op() == "NextIteration") return;
    const bool closes = user.id() == site.id();
    if (closes || names.size() < kMostNamed) {
      names.push_back(Quote(user.name()));
    } else if (names.size() == kMostNamed) {
      names.emplace_back("...");
    }
    if (closes) break;
  }
  failures_.AddRefusal(Cat("the graph has a cycle: ", Join(names, " -> ")));
}

void Walker::ReportUnsupported(Site site) {
  failures_.AddUnsupported(site.op(), site.name(), AdviceOn(site.op()));
}

Values Walker::Translate(const Visit& visit) {
  const Site site = visit.site;
  const OpRow* row = OpTable().Find(site.op());
  if (row == nullptr) {
    ReportUnsupported(site);
    return {};
  }
  const Values operands = visit.operands.Map([&](Endpoint operand) { return ValueOf(operand); });
  if (operands.Contains(Value())) return {};
  graph_.set_origin(site.name());
  try {
    Operation operation(model_, site.def(), graph_, operands);
    Results results = row->translate(operation);
    operation.RequireAllAttributesRead();
    Require(!results.values.empty(), "it has no value");
    return std::move(results.values);
  } catch (const Refusal& refusal) {
    const auto types = operands.Map([](Value operand) { return operand.type(); });
    failures_.AddRefusal(Cat("node ", Quote(site.name()), ", ", site.op(), '(', Join(types, ", "),
                             "): ", refusal.what()));
    return {};
  }
}

Value Walker::ValueOf(Endpoint tensor) {
  if (const auto fed = fed_.find(tensor); fed != fed_.end()) return fed->second;
  const Values& results = states_[tensor.site.id()].results;
  if (tensor.output < results.size()) return results[tensor.output];
  if (!results.empty()) {
    failures_.AddRefusal(Cat("node ", Quote(tensor.site.name()), ", ", tensor.site.op(),
                             ": output ", tensor.output, " does not exist or is not supported"));
  }
  return {};
}

}  // namespace liteconv::tensorflow
