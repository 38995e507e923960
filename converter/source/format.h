// Opens a model, and tells its format from its content.
#pragma once

#include <string>
#include <string_view>

#include "converter/support/files.h"

namespace liteconv {

enum class Format {
  kGraphDef,
  kTextGraphDef,
  kSavedModel,
  kOnnx,
  kHlo,
  kTflite,
  kTextForm,
  kStableHlo,
  kHuggingFace,
};

// A model's file, opened once for all that read it.
struct Source {
  // For the files beside it that hold its weights.
  Files& files;
  // For a folder, the file in it that holds the graph or the configuration.
  std::string path;
  Format format;
  Bytes content;
  // The .litertlm file of which `content` is the decoder. Empty for any other source.
  Bytes bundle;
};

// Looks only at the first few fields, so a truncated file is recognised, and its parser says what
// is wrong. Refuses what is no model, naming what it is and how to get one.
Source OpenSource(Files& files, const std::string& path);

// For the files beside a model that hold its weights.
void RequireNoLfsPointer(std::string_view content);
void RequireNoUtf16(std::string_view content);
// The HloModuleProto of a file in that format, without any HloProto or HloSnapshot around it.
std::string_view UnwrapHlo(std::string_view content);
// Without a byte order mark, and with every line ended by a line feed.
std::string AsPlainText(std::string_view text);

inline constexpr std::string_view kMlirMagic = "ML\xefR";

// How to get a JAX function into a format that liteconv reads.
inline constexpr std::string_view kHowToExportJax =
    "write jax.export.export(jax.jit(f))(*args).serialize() to a file, and convert that";
// How to make portable bytecode of a module in MLIR's other forms.
inline constexpr std::string_view kHowToSerializeStableHlo =
    R"(python -c "import sys; from jaxlib.mlir.dialects import stablehlo as s; sys.stdout.buffer.write()"
    R"py(s.serialize_portable_artifact_str(sys.stdin.buffer.read(), s.get_current_version()))" )py"
    "< FILE > model.mlirbc";

}  // namespace liteconv
