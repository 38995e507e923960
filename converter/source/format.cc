#include "converter/source/format.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "converter/bundle/container.h"
#include "converter/source/wire.h"
#include "converter/support/paths.h"
#include "converter/support/zip.h"
#include "ir/base/list.h"

namespace liteconv {
namespace {

constexpr std::string_view kHowToExportKeras =
    R"(load it with keras.saving.load_model(), call model.export("folder"), and convert that folder; or, where Keras is installed, run `python -m liteconv convert` on it)";
constexpr std::string_view kHowToExportPyTorch =
    R"(call torch.onnx.export(model, args, "model.onnx"), and convert that file; or, where PyTorch is installed, run `python -m liteconv convert` on what torch.export.save() writes)";

// The first few fields, which are enough to tell messages apart.
List<WireField> Outline(std::string_view message) {
  constexpr int64_t kMostFields = 12;
  List<WireField> fields;
  WireReader reader(message);
  while (const std::optional<WireField> field = reader.Next()) {
    fields.push_back(*field);
    if (fields.size() == kMostFields) break;
  }
  return fields;
}

// The payload of the first such field, or nothing.
std::string_view Payload(std::string_view message, int number) {
  for (const WireField& field : Outline(message)) {
    if (field.IsDelimited(number)) return field.payload;
  }
  return {};
}

bool IsName(std::string_view bytes) {
  return !bytes.empty() && std::none_of(bytes.begin(), bytes.end(), absl::ascii_iscntrl);
}

// Its computations are messages with a name, where a NodeDef has plain names.
bool IsHloModule(std::string_view message) {
  const std::string_view computation = Payload(message, 3);
  return IsName(Payload(message, 1)) && computation.starts_with('\n') &&
         IsName(Payload(computation, 1));
}

bool IsGraphDef(std::string_view message) {
  const std::string_view node = Payload(message, 1);
  return IsName(Payload(node, 1)) && IsName(Payload(node, 2));
}

// A MetaGraphDef starts with a MetaInfoDef, or with its graph.
bool IsMetaGraph(std::string_view message) {
  return IsGraphDef(Payload(message, 2)) || !Payload(Payload(message, 1), 2).empty();
}

// The FlatBuffer that jax.export writes has no identifier. It starts with the small offset of its
// root table, which no message does, and holds bytecode.
bool IsJaxExport(std::string_view content) {
  return content.size() > 4 && content[0] % 4 == 0 &&
         content.substr(1, 3) == std::string_view("\0\0\0", 3) &&
         content.find(kMlirMagic) != std::string_view::npos;
}

// SavedModel and ONNX both start with a version: always 1 for the one, at least 3 for the other.
std::optional<Format> DetectBinary(std::string_view content) {
  if (content.size() >= 8 && content.substr(4, 4) == "TFL3") return Format::kTflite;
  if (content.starts_with(kMlirMagic) || IsJaxExport(content)) return Format::kStableHlo;
  const List<WireField> fields = Outline(content);
  if (fields.empty()) return std::nullopt;
  if (fields[0].number == 1 && fields[0].type == WireType::kVarint) {
    if (fields.size() == 1) return std::nullopt;
    if (fields[0].value == 1 && fields[1].IsDelimited(2)) return Format::kSavedModel;
    const bool fits = fields.Sub(1).All([](const WireField& field) {
      return field.type == (field.number == 5 ? WireType::kVarint : WireType::kDelimited);
    });
    const bool has_graph = fields.Any([](const WireField& field) { return field.IsDelimited(7); });
    return fits && has_graph ? std::optional(Format::kOnnx) : std::nullopt;
  }
  if (IsHloModule(UnwrapHlo(content))) return Format::kHlo;
  if (IsGraphDef(content)) return Format::kGraphDef;
  if (fields[0].IsDelimited(2) && IsMetaGraph(fields[0].payload)) return Format::kSavedModel;
  return std::nullopt;
}

std::string_view WithoutByteOrderMark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

// Skips space and comments, and takes a word or else one character.
std::string_view TakeToken(std::string_view& text) {
  while (!text.empty()) {
    const bool is_comment = text.starts_with('#') || text.starts_with("//");
    if (!is_comment && !absl::ascii_isspace(text.front())) break;
    text.remove_prefix(is_comment ? std::min(text.find_first_of("\r\n"), text.size()) : 1);
  }
  const auto is_in_word = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  const size_t word = std::ranges::find_if_not(text, is_in_word) - text.begin();
  const std::string_view token = text.substr(0, std::max<size_t>(word, 1));
  text.remove_prefix(token.size());
  return token;
}

std::optional<Format> DetectText(std::string_view text) {
  const std::string_view word = TakeToken(text);
  const std::string_view next = TakeToken(text);
  const bool is_field = next == "{" || next == ":" || next == "<";
  if (word == "graph" && !is_field) return Format::kTextForm;
  Require(word != "HloModule", "this is HLO as text; from JAX, ", kHowToExportJax);
  Require(word != "module" && (word != "func" || next != "."),
          "this is StableHLO as text; make bytecode of it with ", kHowToSerializeStableHlo);
  if (!is_field) return std::nullopt;
  Require(word != "ir_version", "this is an ONNX model as text; save it with onnx.save()");
  if (word == "node" || word == "library" || word == "versions") return Format::kTextGraphDef;
  if (word == "saved_model_schema_version" || word == "meta_graphs") return Format::kSavedModel;
  return std::nullopt;
}

[[noreturn]] void RefuseArchive(const Bytes& file) {
  const List<std::string> members = ZipReader(file).names();
  const auto has = [&](std::string_view name) {
    return members.Any(
        [&](const std::string& member) { return member.find(name) != std::string::npos; });
  };
  Require(!has("model.weights."), "this is a Keras archive; ", kHowToExportKeras);
  Require(!has("data.pkl") && !has("archive_format"), "this is a PyTorch file; ",
          kHowToExportPyTorch);
  Refuse("this is a zip archive; unpack it, and convert the model in it");
}

[[noreturn]] void RefuseForeign(const Bytes& file) {
  const std::string_view content = file.text();
  Require(!content.empty(), "the file is empty");
  RequireNoLfsPointer(content);
  Require(!content.starts_with("\x89HDF"), "this is a Keras HDF5 file; ", kHowToExportKeras);
  if (content.starts_with("PK\x03\x04")) RefuseArchive(file);
  Require(!content.starts_with("\x80\x02\x8a\x0a"), "this is a PyTorch file; ",
          kHowToExportPyTorch);
  Require(!content.starts_with("\x1f\x8b"), "this is a gzip file; unpack it first");
  RequireNoUtf16(content);
  Require(!content.starts_with("GGUF"),
          "this is a GGUF file; convert the model's Hugging Face folder");
  Require(!content.substr(std::min<size_t>(content.size(), 8)).starts_with("{\"") &&
              content.substr(0, 4096).find("\"model_type\"") == std::string_view::npos,
          "this is one file of a Hugging Face model; give its whole folder");
  Require(
      !content.ends_with("\x57\xfb\x80\x8b\x24\x75\x47\xdb") && !IsGraphDef(Payload(content, 2)),
      "this is part of a TensorFlow checkpoint; export a SavedModel or a frozen graph");
  Refuse("this is not a model that liteconv reads (a TensorFlow GraphDef or SavedModel, ONNX, ",
         "StableHLO or XLA HLO), or it is truncated or damaged at its very start");
}

Source OpenFile(Files& files, const std::string& path) {
  const Bytes content = files.Read(path);
  if (content.text().starts_with(bundle::kMagic)) {
    return {files, path, Format::kTflite, bundle::DecoderOf(bundle::ReadSections(content)).content,
            content};
  }
  std::optional<Format> format = DetectBinary(content.text());
  if (!format) format = DetectText(WithoutByteOrderMark(content.text()));
  if (!format) RefuseForeign(content);
  return {files, path, *format, content};
}

Source OpenFolder(Files& files, const std::string& folder) {
  const auto holds = [&](const char* name) {
    return files.KindOf(PathIn(folder, name)) != Files::Kind::kAbsent;
  };
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    if (!holds(name)) continue;
    return InContext([&] { return name; },
                     [&] {
                       Source source = OpenFile(files, PathIn(folder, name));
                       Require(source.format == Format::kSavedModel,
                               "this is not a SavedModel; give the file instead of its folder");
                       return source;
                     });
  }
  Require(!holds("model.weights.h5"), "this is a Keras folder; ", kHowToExportKeras);
  Require(
      !holds("adapter_config.json"), "this folder holds an adapter, which liteconv does not apply",
      Advice(
          "merge it into its model with PEFT's merge_and_unload(), and save that to a new folder"));
  Require(holds("config.json") || !holds("snapshots"), "this is the cache of a model's revisions",
          Advice("give the folder of one, under snapshots/"));
  Require(holds("config.json"),
          "this folder holds no saved_model.pb or config.json; give a SavedModel's or a language "
          "model's own folder, or a model file");
  const std::string config = PathIn(folder, "config.json");
  return {files, config, Format::kHuggingFace,
          InContext([] { return "config.json"; }, [&] { return files.Read(config); })};
}

}  // namespace

Source OpenSource(Files& files, const std::string& path) {
  return WithDefaultCode(Code::kUnknownFormat, [&] {
    return files.KindOf(path) == Files::Kind::kFolder ? OpenFolder(files, path)
                                                      : OpenFile(files, path);
  });
}

void RequireNoLfsPointer(std::string_view content) {
  Require(!content.starts_with("version https://git-lfs."), Code::kDamagedFile,
          "this is a Git LFS pointer, not the model itself", Advice("run `git lfs pull`"));
}

void RequireNoUtf16(std::string_view content) {
  Require(!content.starts_with("\xff\xfe") && !content.starts_with("\xfe\xff"),
          "this is UTF-16 text; save it as UTF-8");
}

std::string_view UnwrapHlo(std::string_view content) {
  for (int wrappers = 0; wrappers < 2 && !IsHloModule(content); ++wrappers) {
    content = Payload(content, 1);
  }
  return content;
}

std::string AsPlainText(std::string_view text) {
  text = WithoutByteOrderMark(text);
  return absl::StrReplaceAll({text.data(), text.size()}, {{"\r\n", "\n"}, {"\r", "\n"}});
}

}  // namespace liteconv
