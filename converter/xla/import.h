// Imports an XLA program, once a decoder such as hlo/ has read it from its file.
#pragma once

#include "converter/source/import_options.h"
#include "converter/source/outline.h"
#include "converter/source/supported_op.h"
#include "converter/xla/program/program.h"
#include "ir/model.h"

namespace liteconv::xla {

Model Import(const Program& program, const ImportOptions& options);
ModelOutline Outline(const Program& program);

// Builds what the program computes of `arguments` into the graph of a model in another format.
Values Call(const Program& program, Graph& graph, const Values& arguments);

// In alphabetical order.
List<SupportedOp> SupportedHloOps();
// The note on which uses of an instruction are refused. May be empty.
std::string_view LimitsOf(std::string_view opcode);

}  // namespace liteconv::xla
