#include "converter/xla/input_sizes.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "converter/source/input_shapes.h"
#include "converter/xla/walker.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv::xla {
namespace {

// The search starts with an unknown for each free axis of each input.
using Solutions = absl::flat_hash_map<Dim, Dim>;

struct Equation {
  Dim lhs, rhs;
};

// What the program says about the unknowns.
struct Relations {
  List<std::pair<std::string, Dim>> named;
  List<Equation> equations;
};

Dim Solved(Dim size, const Solutions& solutions) {
  return size.Substitute([&](Dim unknown) {
    const auto found = solutions.find(unknown);
    return found != solutions.end() ? found->second : unknown;
  });
}

// Translates only the arithmetic on sizes, in a graph that is then dropped.
Relations FindRelations(const Program& program, const List<Port>& inputs,
                        const List<Dims>& shapes) {
  const Computation& entry = program.entry();
  Graph scratch("sizes");
  LeavesByPosition given;
  for (int64_t i = 0; i < inputs.size(); ++i) {
    const Port& input = inputs[i];
    Values& leaves =
        given.try_emplace(input.position, entry[input.position].shape.leaves.size()).first->second;
    leaves[input.leaf] = scratch.AddInput(Cat(i), {ToDType(input.TypeIn(entry)), shapes[i]});
  }
  List<std::string> names;
  Ints wanted;
  for (const Instruction& call : entry.instructions) {
    if (call.opcode != "call" || call.callees.size() != 1) continue;
    const List<Parameter>& parameters = program.Find(call.callees[0]).parameters;
    for (int64_t i = 0; i < std::min(parameters.size(), call.operands.size()); ++i) {
      if (parameters[i].size_name.empty()) continue;
      names.push_back(parameters[i].size_name);
      wanted.push_back(call.operands[i]);
    }
  }
  for (const int64_t position : entry.assertions()) {
    const Instruction& test = entry[entry[position].operands[0]];
    const auto* direction = test.Find<std::string>("comparison_direction");
    if (direction != nullptr && *direction == "EQ") wanted += test.operands.Sub(0, 2);
  }
  ImportFailures ignored;
  const auto sizes =
      Walker(program, ignored).Walk(scratch, entry, given, wanted).Map([](const Values& leaves) {
        return leaves[0] ? KnownDim(leaves[0]) : std::nullopt;
      });
  Relations relations;
  for (int64_t i = 0; i < names.size(); ++i) {
    if (sizes[i] && !sizes[i]->is_static()) relations.named.emplace_back(names[i], *sizes[i]);
  }
  for (int64_t i = names.size(); i < sizes.size(); i += 2) {
    const std::optional<Dim> lhs = sizes[i];
    const std::optional<Dim> rhs = sizes[i + 1];
    if (lhs && rhs) relations.equations.push_back({*lhs, *rhs});
  }
  return relations;
}

// The least value of the one unknown in `size` for which that reaches `target`. JAX only accepts
// sizes that grow with their input's, as `div(x,2)` does for an input of `2*b`.
void SolveFor(Dim size, int64_t target, Solutions& solutions) {
  const Dims unknowns = size.symbols();
  if (unknowns.size() != 1) return;
  int64_t low = 0;
  for (int64_t high = INT32_MAX; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (Solved(size, {{unknowns[0], middle}}).size() < target) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  solutions.emplace(unknowns[0], low);
}

class Sizing {
 public:
  Sizing(const Program& program, const List<Port>& inputs, const ImportOptions& options)
      : inputs_(inputs), naming_(options.shapes, options.allow_empty) {
    int64_t count = 0;
    shapes_ = inputs.Map([&](const Port& input) {
      return input.TypeIn(program.entry()).sizes.Map([&](int64_t size) -> Dim {
        return size == kFreeSize ? Dim::Symbol(Cat("unknown", count++)) : size;
      });
    });
    if (count > 0) relations_ = FindRelations(program, inputs, shapes_);
    const auto size_names = relations_.named.Map([](const auto& each) { return each.first; });
    naming_.RequireOnly(NamesOf(inputs), size_names);
  }

  void FixInput(int64_t index, const Ints& sizes) {
    const Dims& shape = shapes_[index];
    const auto fits = [](Dim declared, int64_t size) {
      return !declared.is_static() || declared == size;
    };
    if (!std::ranges::equal(shape, sizes, fits)) {
      const auto spelt = [](Dim size) { return size.is_static() ? Cat(size) : "?"; };
      Refuse(Code::kOptionMismatch, "the module fixes the input ", Quote(inputs_[index].name),
             " at ", shape.Map(spelt), ", which ", Option::kShapes, " cannot change",
             Advice("export it again with other example arguments, or with symbolic shapes"));
    }
    for (int64_t axis = 0; axis < shape.size(); ++axis) {
      if (!shape[axis].is_static() && sizes[axis] != kDynamicSize)
        solutions_.emplace(shape[axis], sizes[axis]);
    }
  }

  // Sizes that contradict each other are left for the program's assertions to explain.
  void FixNamedSizes(const List<InputShape>& given) {
    for (const auto& [name, size] : relations_.named) {
      const auto shape = std::ranges::find(given, name, &InputShape::name);
      if (shape == given.end() || NamesOf(inputs_).Contains(name)) continue;
      Require(shape->sizes.size() == 1, Code::kOptionMismatch, Option::kShapes, " gives the size ",
              Quote(name), " several numbers");
      if (shape->sizes[0] != kDynamicSize) targets_.push_back({size, shape->sizes[0]});
    }
  }

  List<InputSize> Finish() {
    PropagateFixedSizes();
    for (const auto& [size, target] : targets_) {
      Require(Solved(size, solutions_) == target, Code::kOptionMismatch, Option::kShapes,
              " gives a size as ", target, " that the other sizes contradict, or leave open");
    }
    for (const auto& [name, size] : relations_.named) {
      if (size.is_symbol() && !solutions_.contains(size))
        solutions_.emplace(size, naming_.Named(name));
    }
    // JAX compares each further use of a size with the one that defines it.
    for (const auto& [lhs, rhs] : relations_.equations) {
      if (!lhs.is_symbol() || !rhs.is_symbol()) continue;
      if (solutions_.contains(lhs)) solutions_.emplace(rhs, Solved(lhs, solutions_));
      if (solutions_.contains(rhs)) solutions_.emplace(lhs, Solved(rhs, solutions_));
    }
    for (int64_t i = 0; i < inputs_.size(); ++i) {
      for (int64_t axis = 0; axis < shapes_[i].size(); ++axis) {
        const Dim size = shapes_[i][axis];
        if (!size.is_static() && !solutions_.contains(size))
          solutions_.emplace(size, naming_.Unknown(inputs_[i].name, axis));
      }
    }
    const Solutions expressions = Expressions();
    return shapes_.Map([&](const Dims& shape) -> InputSize {
      return {
          shape.Map([&](Dim size) { return Solved(size, solutions_); }), shape.Map([&](Dim size) {
            const Dim declared = Solved(size, solutions_);
            return declared.is_static() ? declared : Solved(Solved(size, expressions), solutions_);
          })};
    });
  }

 private:
  // The unknowns that the user wrote as `n+1` or `2*b`, in the terms in which the program has them.
  Solutions Expressions() const {
    Solutions expressions;
    for (const auto& [lhs, rhs] : relations_.equations) {
      if (lhs.is_symbol() && !rhs.is_static()) expressions.emplace(lhs, rhs);
      // A size that leaves no remainder is itself less that remainder.
      const Dims unknowns = lhs.symbols();
      if (rhs == 0 && unknowns.size() == 1) expressions.emplace(unknowns[0], unknowns[0] - lhs);
    }
    return expressions;
  }

  // JAX solves for its sizes in an order that the program does not show, so this repeats.
  void PropagateFixedSizes() {
    constexpr int kMostRounds = 8;
    // An assertion against a plain number says that a division leaves no remainder.
    const List<Equation> equations =
        targets_ + relations_.equations.Filter([](const Equation& each) {
          return !each.lhs.is_static() && !each.rhs.is_static();
        });
    for (int round = 0; round < kMostRounds; ++round) {
      for (const Equation& equation : equations) {
        const Dim lhs = Solved(equation.lhs, solutions_);
        const Dim rhs = Solved(equation.rhs, solutions_);
        if (rhs.is_static()) SolveFor(lhs, rhs.size(), solutions_);
        if (lhs.is_static()) SolveFor(rhs, lhs.size(), solutions_);
      }
    }
  }

  const List<Port>& inputs_;
  InputShapes naming_;
  List<Dims> shapes_;
  Relations relations_;
  // The named sizes that the user fixes.
  List<Equation> targets_;
  Solutions solutions_;
};

}  // namespace

List<InputSize> InputSizes(const Program& program, const List<Port>& inputs,
                           const ImportOptions& options) {
  Sizing sizing(program, inputs, options);
  for (const InputShape& shape : options.shapes) {
    const int64_t index = NamesOf(inputs).IndexOf(shape.name);
    if (index >= 0) sizing.FixInput(index, shape.sizes);
  }
  sizing.FixNamedSizes(options.shapes);
  return sizing.Finish();
}

}  // namespace liteconv::xla
