#include "converter/tensorflow/walk/walker.h"

#include "converter/tensorflow/ops/op_table.h"
#include "ir/ops/sizes.h"

namespace liteconv::tensorflow {

std::string AdviceOn(const std::string& op) {
  if (op.starts_with("StatelessRandomGet")) return std::string(kSeedAdvice);
  if (IsAssignment(op) || op.find("Random") != std::string::npos)
    return "if this is dropout or training, export the model with training=False";
  if (op.starts_with("Mutable")) return "only tables that never change are supported";
  return "";
}

void Walker::Feed(Endpoint tensor, Value value) {
  if (!fed_.emplace(tensor, value).second) {
    Refuse(Code::kOptionMismatch, "two inputs are the same tensor, ", Quote(tensor.site.name()));
  }
}

// NOLINTBEGIN(misc-no-recursion): as deep as regions nest, which ImportRegion() limits.
Value Walker::Import(Endpoint tensor) {
  tensor = model_.tree.Enter(tensor, regions_.cuts());
  Start(tensor);
  while (!path_.empty()) {
    Visit& visit = path_.back();
    if (visit.next < visit.operands.size()) {
      Start(visit.operands[visit.next++]);
    } else if (visit.choice != nullptr && !std::exchange(visit.is_decided, true)) {
      Decide(visit);
    } else {
      Finish(visit);
      path_.pop_back();
    }
  }
  return ValueOf(tensor);
}

void Walker::Finish(const Visit& visit) {
  Values results = Translate(visit);
  if (visit.choice == nullptr && visit.loop == nullptr) {
    states_[visit.site.id()] = {.is_done = true, .results = std::move(results)};
    return;
  }
  const List<Endpoint>& outputs =
      visit.choice != nullptr ? visit.choice->outputs : visit.loop->outputs;
  for (int64_t i = 0; i < outputs.size(); ++i) {
    states_[outputs[i].site.id()] = {.is_done = true, .ends_region = true};
    fed_[outputs[i]] = results.empty() ? Value() : results[i];
  }
  if (results.empty()) ReportUnsupportedInside(visit);
}

Values Walker::Translate(const Visit& visit) {
  const Site site = visit.site;
  const OpRow* row = OpTable().Find(site.op());
  if (row == nullptr) {
    ReportUnsupported(site);
    return {};
  }
  Values operands = ValuesOf(visit.operands);
  if (operands.Contains(Value())) return {};
  graph_.set_origin(site.name());
  const bool is_plain = visit.choice == nullptr && visit.loop == nullptr;
  const auto subject = [&]() -> Subject {
    const auto types = operands.Map([](Value operand) { return operand.type(); });
    return {site.name(), Cat("node ", Quote(site.name()), ", ", site.op(),
                             is_plain ? Cat('(', Join(types, ", "), ')') : "")};
  };
  Values values;
  failures_.Attempt(subject, [&] {
    if (outer_ != nullptr) model_.CountVisit();
    if (!is_plain) operands = visit.loop != nullptr ? BuildLoop(*visit.loop) : BuildChoice(visit);
    Operation operation(model_.file, site.def(), graph_, operands,
                        std::bind_front(&Variables::ContentOf, &model_.variables));
    Results results = row->translate(operation);
    operation.RequireAllAttributesRead();
    Require(!results.values.empty(), "it has no value");
    values = results.values.Map([](Value each) { return each ? WithShortSizes(each) : each; });
  });
  return values;
}
// NOLINTEND(misc-no-recursion)

void Walker::Start(Endpoint tensor) {
  if (fed_.contains(tensor)) return;
  const Site site = tensor.site;
  const auto [entry, is_new] = states_.try_emplace(site.id());
  if (!is_new) {
    if (!entry->second.is_done && !std::exchange(has_seen_cycle_, true)) ReportCycle(site);
  } else if (const Choice* choice = regions_.ChoiceAt(site)) {
    path_.push_back({.site = site, .choice = choice, .operands = {choice->selector}});
  } else if (const Loop* loop = regions_.LoopAt(site)) {
    path_.push_back({.site = site, .loop = loop, .operands = loop->initial + loop->region.outside});
  } else {
    path_.push_back({.site = site, .operands = regions_.Operands(site)});
  }
}

void Walker::ReportCycle(Site site) {
  constexpr int64_t kMostNamed = 8;
  List<std::string> names = {Quote(site.name())};
  for (int64_t i = path_.size() - 1; i >= 0; --i) {
    const Site user = path_[i].site;
    const bool closes = user.id() == site.id();
    if (closes || names.size() < kMostNamed) {
      names.push_back(Quote(user.name()));
    } else if (names.size() == kMostNamed) {
      names.emplace_back("...");
    }
    if (closes) break;
  }
  failures_.AddRefusal(Diagnostic::Of({Code::kDamagedFile, SourceNode{site.name()},
                                       "the graph has a cycle: ", Join(names, " -> ")}));
}

void Walker::ReportUnsupported(Site site) {
  failures_.AddUnsupported(site.op(), site.name(), AdviceOn(site.op()));
}

Value Walker::ValueOf(Endpoint tensor) {
  if (const auto fed = fed_.find(tensor); fed != fed_.end()) {
    if (fed->second) fed->second = graph_.Capture(fed->second);
    return fed->second;
  }
  const State& state = states_[tensor.site.id()];
  if (tensor.output < state.results.size()) return state.results[tensor.output];
  if (!state.results.empty() || state.ends_region) {
    failures_.AddRefusal(
        Diagnostic::Of({Code::kUnsupportedNode, SourceNode{tensor.site.name()}, "node ",
                        Quote(tensor.site.name()), ", ", tensor.site.op(), ": output ",
                        tensor.output, " does not exist or is not supported"}));
  }
  return {};
}

Values Walker::ValuesOf(const List<Endpoint>& tensors) {
  return tensors.Map([&](Endpoint tensor) { return ValueOf(tensor); });
}

}  // namespace liteconv::tensorflow
