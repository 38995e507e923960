#include "tools/fuzz/readers.h"

#include <google/protobuf/io/coded_stream.h>

#include <array>
#include <bit>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "absl/strings/str_split.h"
#include "converter/convert.h"
#include "converter/guard.h"
#include "converter/images/decode.h"
#include "converter/images/resize.h"
#include "converter/inspect/inspect.h"
#include "converter/numpy/npz.h"
#include "converter/numpy/samples.h"
#include "converter/source/wire.h"
#include "converter/support/scratch_folder.h"
#include "converter/tensorflow/checkpoint/checkpoint.h"
#include "converter/tensorflow/checkpoint/crc32c.h"
#include "ir/text_form/parser.h"

namespace liteconv::fuzz {
namespace {

constexpr std::string_view kIndex = "variables/variables.index";
constexpr std::string_view kShard = "variables/variables.data-00000-of-00001";

std::string ScratchFile(std::string_view name) {
  static const ScratchFolder kFolder;
  return kFolder.File(name);
}

std::string Save(std::string_view name, std::string_view content) {
  const std::filesystem::path path = ScratchFile(name);
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

void RequireSuccessOrRefusal(const absl::Status& status) {
  if (status.ok() || absl::IsFailedPrecondition(status)) return;
  std::cerr << "SUMMARY: " << status.message() << '\n';
  std::abort();
}

// The input's length picks the options, so that a finding is an ordinary model file.
ConvertOptions OptionsFor(std::string_view input) {
  constexpr size_t kChoices = 10;
  switch (input.size() % kChoices) {
    case 1:
      return {.platform = {.target = Target::kMicro}};
    case 2:
      return {.platform = {.target = Target::kGpu}};
    case 3:
      return {.channels_last = true};
    case 4:
      return {.quantize = {.mode = QuantizeMode::kDynamic}};
    case 5:
      return {.quantize = {.mode = QuantizeMode::kFloat16}};
    case 6:
      return {.quantize = {.mode = QuantizeMode::kInt4}};
    default:
      return {};
  }
}

void ConvertModel(std::string_view input) {
  RequireSuccessOrRefusal(
      Convert(Save("model", input), ScratchFile("model.tflite"), OptionsFor(input)).status());
}

// seeds.py appends a SavedModel's checkpoint to its graph, as fields that the schema lacks.
void ConvertTensorFlow(std::string_view input) {
  constexpr int kIndexField = 1000;
  constexpr int kShardField = 1001;
  std::filesystem::remove_all(ScratchFile("variables"));
  WireReader fields(input);
  while (const std::optional<WireField> field = fields.Next()) {
    if (field->IsDelimited(kIndexField)) Save(kIndex, field->payload);
    if (field->IsDelimited(kShardField)) Save(kShard, field->payload);
  }
  ConvertModel(input);
}

void InspectAndConvertTflite(std::string_view input) {
  RequireSuccessOrRefusal(Inspect(Save("model", input), {}).status());
  ConvertModel(input);
}

// The input is the folder's files, each as a marker, a digit that picks its name, and its content.
void ConvertFolder(std::string_view input) {
  constexpr std::array kNames = {"config.json",
                                 "model.safetensors",
                                 "tokenizer.json",
                                 "tokenizer_config.json",
                                 "generation_config.json",
                                 "model.safetensors.index.json",
                                 "chat_template.jinja",
                                 "text.txt"};
  const std::string folder = ScratchFile("folder");
  std::filesystem::remove_all(folder);
  for (const absl::string_view file : absl::StrSplit(absl::string_view(input.data(), input.size()),
                                                     "\n--file ", absl::SkipEmpty())) {
    Save(Cat("folder/", kNames.at(static_cast<uint8_t>(file[0]) % kNames.size())),
         {file.data() + 1, file.size() - 1});
  }
  const ConvertOptions options = OptionsFor(input);
  const char* output =
      options.platform.target == Target::kMicro ? "model.tflite" : "model.litertlm";
  RequireSuccessOrRefusal(Convert(folder, ScratchFile(output), options).status());
  RequireSuccessOrRefusal(
      RunModel(folder, folder + "/text.txt", ScratchFile("logits.npz"), {}).status());
}

// Mends the checksums of a table of one data block, or no mutation would get past them.
std::string WithRightChecksums(std::string table) {
  constexpr int kFooterBytes = 48;
  constexpr size_t kTrailerBytes = 5;
  if (table.size() < kFooterBytes) return table;
  google::protobuf::io::CodedInputStream footer(
      reinterpret_cast<const uint8_t*>(&table[table.size() - kFooterBytes]), kFooterBytes);
  std::array<uint32_t, 4> numbers{};
  for (uint32_t& number : numbers) footer.ReadVarint32(&number);
  const auto mend = [&](size_t offset, uint32_t size) {
    if (offset + size + kTrailerBytes > table.size()) return;
    const uint32_t crc = tensorflow::Crc32c(std::string_view{table}.substr(offset, size + 1));
    const uint32_t masked = std::rotr(crc, 15) + 0xA282EAD8;
    std::memcpy(&table[offset + size + 1], &masked, sizeof masked);
  };
  mend(0, numbers[0] - kTrailerBytes);
  mend(numbers[0], numbers[1]);
  mend(numbers[2], numbers[3]);
  return table;
}

// The input is the index. The seeds' tensors are zeros, and have one letter for a name.
void ReadCheckpoint(std::string_view input) {
  Save(kIndex, WithRightChecksums(std::string(input)));
  Save(kShard, std::string(4096, '\0'));
  for (const char* key : {"a", "b", "c"}) {
    RequireSuccessOrRefusal(RunGuarded({}, {}, [&](Files& files) {
      tensorflow::Checkpoint(files, ScratchFile("")).Read(key).Splat();
    }));
  }
}

void ReadSamples(std::string_view input) {
  RequireSuccessOrRefusal(RunGuarded({}, {}, [&](Files& files) {
    const Model model = Parse("graph g {\n input x: f32[N,3]\n output y = x\n}\n");
    const List<NamedTensor> arrays = ReadArrays(files.Read(Save("arrays", input)));
    ToNpz(arrays);
    ToSamples(arrays, model.graphs[0]->inputs(), /*finite_only=*/true);
  }));
}

void ReadImage(std::string_view input) {
  RequireSuccessOrRefusal(RunGuarded({}, {}, [&](Files& /*files*/) {
    FitImage(DecodeImage(Bytes::Own(std::string(input)), 16), 5, 8, 3);
  }));
}

constexpr std::array<Reader, 11> kReaders = {{
    {"tensorflow", true, ConvertTensorFlow},
    {"onnx", true, ConvertModel},
    {"hlo", true, ConvertModel},
    {"stablehlo", false, ConvertModel},
    {"checkpoint", false, ReadCheckpoint},
    {"numpy", false, ReadSamples},
    {"image", false, ReadImage},
    {"tflite", false, InspectAndConvertTflite},
    {"bundle", false, InspectAndConvertTflite},
    {"folder", false, ConvertFolder},
    {"text", false, ConvertModel},
}};

}  // namespace

const Reader* FindReader(std::string_view name) {
  for (const Reader& reader : kReaders) {
    if (reader.name == name) return &reader;
  }
  return nullptr;
}

}  // namespace liteconv::fuzz
