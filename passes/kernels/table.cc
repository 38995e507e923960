#include "passes/kernels/table.h"

#include "absl/container/flat_hash_map.h"
#include "passes/kernels/rows/rows.h"
#include "passes/kernels/support.h"

namespace liteconv {
namespace {

struct Index {
  List<const KernelSpec*> all;
  absl::flat_hash_map<std::string_view, const KernelSpec*> by_name;
  absl::flat_hash_map<const Op*, List<const KernelSpec*>> by_op;
};

Index BuildIndex() {
  Index index;
  for (const rows::Rows family :
       {rows::Activations(), rows::Arithmetic(), rows::ControlFlow(), rows::Conversions(),
        rows::Indexing(), rows::Layers(), rows::Logic(), rows::Movement(), rows::Reductions(),
        rows::Stateful(), rows::Unwritten()}) {
    for (const KernelSpec& spec : family) {
      index.all.push_back(&spec);
      index.by_name.emplace(spec.name, &spec);
      for (const Op* op : spec.ops) index.by_op[op].push_back(&spec);
    }
  }
  return index;
}

const Index& TheIndex() {
  static const Index index = BuildIndex();
  return index;
}

const List<const KernelSpec*>& KernelsOf(const Op& op) {
  static const List<const KernelSpec*> none;
  const auto found = TheIndex().by_op.find(&op);
  return found == TheIndex().by_op.end() ? none : found->second;
}

}  // namespace

const List<const KernelSpec*>& AllKernels() { return TheIndex().all; }

const KernelSpec* FindKernel(std::string_view name) {
  const auto found = TheIndex().by_name.find(name);
  return found == TheIndex().by_name.end() ? nullptr : found->second;
}

const KernelSpec& KernelNamed(std::string_view name) {
  const KernelSpec* spec = FindKernel(name);
  Assert(spec != nullptr, "the kernel table has no row for ", name);
  return *spec;
}

const KernelSpec* KernelFor(const Node& node) {
  const KernelSpec* general = nullptr;
  for (const KernelSpec* spec : KernelsOf(node.op())) {
    if (spec->chosen_for == nullptr) {
      general = spec;
    } else if (spec->chosen_for(node)) {
      return spec;
    }
  }
  return general;
}

bool KernelComputes(const Node& node, DType dtype) {
  const KernelSpec* spec = KernelFor(node);
  return spec != nullptr && spec->Computes(dtype);
}

bool NeedsLayout(const Op& op) {
  return KernelsOf(op).Any([](const KernelSpec* spec) { return spec->needs_layout; });
}

List<const Op*> OpsSubstitutedBy(std::string_view rule) {
  List<const Op*> ops;
  for (const KernelSpec* spec : AllKernels()) {
    if (!AllGaps(*spec).Any([&](const Gap* gap) { return gap->substitute == rule; })) continue;
    for (const Op* op : spec->ops) {
      if (!ops.Contains(op)) ops.push_back(op);
    }
  }
  return ops;
}

}  // namespace liteconv
