// The wrappers in which JAX stores a module.
#include <utility>

#include "converter/source/format.h"
#include "converter/xla/stablehlo/decode.h"
#include "schema/jax_export_generated.h"

namespace liteconv::xla::stablehlo {

void RequireCallingConvention(int64_t version) {
  // Version 5 is the first whose modules are portable, and compute their own sizes.
  constexpr int64_t kOldest = 5;
  constexpr int64_t kNewest = 10;
  Require(version >= kOldest && version <= kNewest, "the module has calling convention ", version,
          ", and liteconv knows ", kOldest, " to ", kNewest);
}

Program DecodeFile(const Bytes& file) {
  if (file.text().starts_with(kMlirMagic)) return DecodeModule(file, {});
  const auto* start = reinterpret_cast<const uint8_t*>(file.data());
  const auto is_whole = [&] {
    flatbuffers::Verifier verifier(start, file.size());
    return schema::jax::VerifyExportedBuffer(verifier);
  };
  Require(std::cmp_less(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE) && is_whole(), Code::kDamagedFile,
          "this file from jax.export is damaged or truncated");
  const schema::jax::Exported& exported = *schema::jax::GetExported(start);
  RequireCallingConvention(exported.calling_convention());
  List<std::string> platforms;
  for (const flatbuffers::String* platform : *exported.platforms()) {
    platforms.emplace_back(platform->string_view().substr(0, sizeof("cpu")));
  }
  return DecodeModule(file.Sub(exported.bytecode()->data() - start, exported.bytecode()->size()),
                      platforms);
}

}  // namespace liteconv::xla::stablehlo
