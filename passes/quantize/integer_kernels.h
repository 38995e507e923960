// Which ops have integer kernels, and what those ask of the grids around them.
#pragma once

#include "passes/quantize/grid.h"

namespace liteconv {

enum class IntegerKernel {
  kNone,
  // Copies or picks elements, so operands and result share a grid and nothing is rounded.
  kMoves,
  // Operands and result share a grid, and the result is rounded to it.
  kAverages,
  // Any grids.
  kRescales,
  // The result has the grid that FixedGrid() gives.
  kFixed,
  // Its result is an index.
  kSelects,
};

// For activations of type i8, u8 or i16.
IntegerKernel IntegerKernelOf(const Node& node, DType dtype);
Grid FixedGrid(const Node& node, DType dtype);

// A convolution or dense layer: its operands are an input, weights and a bias.
bool IsLayer(const Node& node);
// The operands that an integer kernel reads as activations, by position.
Ints ActivationOperands(const Node& node);

}  // namespace liteconv
