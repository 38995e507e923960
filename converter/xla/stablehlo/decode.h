// Decodes portable StableHLO into the program that the XLA importer translates.
#pragma once

#include <string>

#include "converter/source/supported_op.h"
#include "converter/xla/program/program.h"
#include "ir/base/bytes.h"

namespace liteconv::xla::stablehlo {

// JAX's name for the rules by which a module takes its sizes, its platform and its effects.
void RequireCallingConvention(int64_t version);

// `platforms` are those that the module was exported for, if its container lists them.
Program DecodeModule(const Bytes& bytecode, const List<std::string>& platforms);

// For bare bytecode, or the file that jax.export writes around it.
Program DecodeFile(const Bytes& file);

// In alphabetical order, each with the versions that are known.
List<SupportedOp> SupportedOps();

}  // namespace liteconv::xla::stablehlo
