#include "converter/xla/input_sizes.h"

#include <algorithm>
#include <map>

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

struct NamedSize {
  std::string name;
  Dim size;
};

// What the program says about the unknowns.
struct Relations {
  List<NamedSize> named;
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
  for (const auto& [name, position] : program.named_sizes) {
    names.push_back(name);
    wanted.push_back(position);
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
    if (sizes[i] && !sizes[i]->is_static()) relations.named.push_back({names[i], *sizes[i]});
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

bool Fits(const Dims& shape, const Ints& sizes) {
  return std::ranges::equal(shape, sizes,
                            [](Dim own, int64_t size) { return !own.is_static() || own == size; });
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
    const auto size_names = relations_.named.Map([](const NamedSize& each) { return each.name; });
    naming_.RequireOnly(NamesOf(inputs), size_names);
  }

  void FixInput(int64_t index, const Ints& sizes) {
    const Dims& shape = shapes_[index];
    if (!Fits(shape, sizes)) {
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

  // Returns false if the name is no size's, or the numbers fit an input of the same name as well.
  bool FixNamedSize(const InputShape& given) {
    const auto named = std::ranges::find(relations_.named, given.name, &NamedSize::name);
    if (named == relations_.named.end()) return false;
    const int64_t input = NamesOf(inputs_).IndexOf(given.name);
    if (input >= 0 && (given.sizes.size() != 1 || Fits(shapes_[input], given.sizes))) return false;
    Require(given.sizes.size() == 1, Code::kOptionMismatch, Option::kShapes, " gives the size ",
            Quote(given.name), " several numbers");
    if (given.sizes[0] != kDynamicSize) targets_[given.name] = {named->size, given.sizes[0]};
    return true;
  }

  // Inputs' sizes that contradict each other are left for the program's assertions to explain.
  List<InputSize> Finish() {
    PropagateFixedSizes();
    for (const auto& [name, target] : targets_) {
      const Dim size = Solved(target.lhs, solutions_);
      if (size == target.rhs) continue;
      Refuse(Code::kOptionMismatch, Option::kShapes, " gives ", Quote(name), " as ", target.rhs,
             size.is_static() ? Cat(", but the inputs' shapes make it ", size)
                              : ", but it depends on sizes that stay free");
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
    List<Equation> equations = relations_.equations.Filter(
        [](const Equation& each) { return !each.lhs.is_static() && !each.rhs.is_static(); });
    for (const auto& [name, target] : targets_) equations.insert(equations.begin(), target);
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
  std::map<std::string, Equation> targets_;
  Solutions solutions_;
};

}  // namespace

List<InputSize> InputSizes(const Program& program, const List<Port>& inputs,
                           const ImportOptions& options) {
  Sizing sizing(program, inputs, options);
  for (const InputShape& shape : options.shapes) {
    if (!sizing.FixNamedSize(shape))
      sizing.FixInput(NamesOf(inputs).IndexOf(shape.name), shape.sizes);
  }
  return sizing.Finish();
}

}  // namespace liteconv::xla
