// With free sizes or several platforms, jax.export puts a wrapper around the user's function. That
// reads and checks the sizes, and passes them and the platform's index as first arguments.
#pragma once

#include "converter/xla/program/program.h"

namespace liteconv::xla::stablehlo {

inline constexpr std::string_view kWrappedMain = "_wrapped_jax_export_main";

// Merges the user's function into the entry, which so gets its names and can be cut anywhere.
void InlineWrappedMain(Program& program, int64_t wrapped_id);

// Makes a constant of the argument that chooses the platform, so that the other branches fall away.
void ChoosePlatform(Computation& entry, const List<std::string>& platforms);

}  // namespace liteconv::xla::stablehlo
