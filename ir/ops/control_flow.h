// Branches and loops. A subgraph sees the values around it only through its inputs, which are the
// node's operands, but may use any dynamic size of the graphs around it.
#pragma once

#include <functional>

#include "ir/build.h"

namespace liteconv {

inline constexpr Key<Subgraph> kThen{"then"};
inline constexpr Key<Subgraph> kElse{"else"};
inline constexpr Key<Subgraph> kCondition{"condition"};
inline constexpr Key<Subgraph> kBody{"body"};

namespace ops {

// Its first operand, a bool scalar, chooses the subgraph that runs on the others.
extern const Op kIf;
// Both subgraphs take all operands. The body yields the next values of the first few, which are the
// loop's state and finally its results; the others stay as they are.
extern const Op kWhile;

}  // namespace ops

// The results of either op, where `run` gives a subgraph's outputs.
using SubgraphRunner = std::function<List<Tensor>(const Graph&, const List<Tensor>& inputs)>;
List<Tensor> RunControlFlow(const Op& op, const Arguments<Tensor>& args, const SubgraphRunner& run);

// The functions that the builders below take build into the graph that they are given, and have to
// pass every value from outside through its Capture(). They may be called several times, and may be
// given the outer graph itself.
using BranchBuilder = std::function<Values(Graph&)>;
using ConditionBuilder = std::function<Value(Graph&, const Values& state)>;
using BodyBuilder = std::function<Values(Graph&, const Values& state)>;

// `condition` is a bool with one element. If it is constant, only its branch is built.
Values If(Value condition, const BranchBuilder& then_branch, const BranchBuilder& else_branch);
// An index that is out of range takes the last branch.
Values Case(Value index, const List<BranchBuilder>& branches);

// A value that the body hands on as it got it is no state: if it is constant outside, it is so
// inside. A size that the body changes becomes one that depends on values.
//
// Finding that out takes several builds of the body, and so of the loops inside it. An importer
// gives the address of the loop in its source, so that an inner one has to find out only once.
Values While(const Values& initial, const ConditionBuilder& condition, const BodyBuilder& body,
             const void* source = nullptr);

// The slice of `rows` at the scalar `index` of its first axis, without that axis.
Value RowAt(Value rows, Value index);
Value WithRow(Value rows, Value index, Value row);

// Runs `step` `count` times. It gets the state and then a row of each of `sequences`, and yields
// the next state and then any number of rows. The results are the last state and those rows,
// stacked. `backwards` starts from the last row, for reading and for writing.
Values Scan(Graph& graph, Dim count, const Values& initial, const Values& sequences,
            const BodyBuilder& step, bool backwards = false);

// Builds in `graph` what `subgraph` computes of `arguments`, which it captures if it needs them.
// `wanted` are positions among the outputs; an argument that they do not need may have no value.
Values Inline(Graph& graph, const Graph& subgraph, const Values& arguments, const Ints& wanted);
Values Inline(Graph& graph, const Graph& subgraph, const Values& arguments);

}  // namespace liteconv
