// The runtime lets a reshape share its operand's memory, and some kernels overwrite an operand that
// nothing else reads. It looks for other readers of that operand and of the memory's first owner,
// but not of the tensors in between, and so may overwrite what is still needed.
#pragma once

#include "converter/tflite/kernel.h"

namespace liteconv::tflite {

// The same kernels, with a copy wherever that could happen. The inputs and outputs `inside` are
// variables, whose tensors the runtime treats like any others.
List<Kernel> GuardSharedMemory(List<Kernel> kernels, const List<Node*>& inside);

}  // namespace liteconv::tflite
