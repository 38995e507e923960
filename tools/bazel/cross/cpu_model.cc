// What __builtin_cpu_supports() reads, which Zig's runtime library lacks. It has only the features
// that ir/execute/vector_kernels.cc asks for.
#include <cpuid.h>

#include <cstdint>

namespace {

// Each feature's bit, as the compiler knows it.
enum Feature : uint8_t { kAvx2 = 10, kFma = 14, kBmi2 = 17, kAvx512Vl = 20, kAvx512Bw, kAvx512Dq };

struct Registers {
  uint32_t a = 0, b = 0, c = 0, d = 0;
};

Registers Identify(uint32_t leaf) noexcept {
  Registers found;
  __get_cpuid_count(leaf, 0, &found.a, &found.b, &found.c, &found.d);
  return found;
}

uint32_t Features() noexcept {
  const uint32_t basic = Identify(1).c;
  const uint32_t extended = Identify(7).b;
  // Which registers the operating system saves.
  uint32_t saved = 0;
  if ((basic & bit_OSXSAVE) != 0) asm("xgetbv" : "=a"(saved) : "c"(0) : "edx");
  const bool has_256 = (saved & 0x06U) == 0x06U;
  const bool has_512 = (saved & 0xE6U) == 0xE6U;
  const auto bit = [](bool is_saved, uint32_t is_present, Feature feature) {
    return is_saved && is_present != 0 ? 1U << feature : 0U;
  };
  return bit(has_256, extended & bit_AVX2, kAvx2) | bit(has_256, basic & bit_FMA, kFma) |
         bit(true, extended & bit_BMI2, kBmi2) | bit(has_512, extended & bit_AVX512VL, kAvx512Vl) |
         bit(has_512, extended & bit_AVX512BW, kAvx512Bw) |
         bit(has_512, extended & bit_AVX512DQ, kAvx512Dq);
}

}  // namespace

extern "C" {
struct CpuModel {
  uint32_t vendor, type, subtype, features;
};
// NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*,*-identifier-naming,*-non-const-global-variables)
CpuModel __cpu_model = {.features = Features()};
}
