#include "converter/check/litert.h"

#include <map>

#include "absl/strings/escaping.h"
#include "converter/numpy/npz.h"
#include "converter/support/disk_files.h"
#include "converter/support/process.h"
#include "converter/support/scratch_folder.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

constexpr const char* kHelper =
#include "converter/check/litert_helper.inc"
    ;

std::string ArrayName(int64_t run, const std::string& tensor) {
  return Cat(run, '_', absl::BytesToHexString(tensor));
}

}  // namespace

Runs RunOnLiteRt(const std::string& library, const Bytes& model, const std::string& signature,
                 const Reference& reference) {
  const ScratchFolder scratch;
  DiskFiles disk;
  const std::string file = scratch.File("model.tflite");
  disk.Write(file, model.text());
  const std::string inputs = scratch.File("inputs.npz");
  const std::string outputs = scratch.File("outputs.npz");
  List<NamedTensor> arrays;
  for (const int64_t run : Range(reference.inputs.size())) {
    for (const int64_t i : Range(reference.input_names.size()))
      arrays.push_back({ArrayName(run, reference.input_names[i]), reference.inputs[run][i]});
  }
  disk.Write(inputs, ToNpz(arrays));
  InContext(
      [&] {
        return Setting{Option::kLiteRtLibrary, library};
      },
      [&] {
        RunProgram(
            {PythonProgram(), "-I", "-c", kHelper, library, file, signature, inputs, outputs});
      });
  std::map<std::string, Tensor> results;
  for (const NamedTensor& array : ReadArrays(disk.Read(outputs)))
    results.emplace(array.name, array.tensor);
  return Range(reference.inputs.size()).Map([&](int64_t run) {
    return reference.output_names.Map([&](const std::string& name) {
      Require(results.contains(ArrayName(run, name)), "LiteRT gave no output ", Quote(name));
      return results.at(ArrayName(run, name));
    });
  });
}

}  // namespace liteconv
