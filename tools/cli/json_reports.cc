#include <nlohmann/json.hpp>

#include "converter/support/printable.h"
#include "tools/cli/reports.h"

namespace liteconv::cli {
namespace {

using Json = nlohmann::json;

// Raised when a field goes or changes its meaning.
constexpr int kFormatVersion = 1;

template <typename T, typename Convert>
Json Array(const List<T>& items, const Convert& convert) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(convert(item));
  return array;
}

Json Name(const std::string& name) { return Printable(name); }

Json TextOrNull(const std::string& text) {
  return text.empty() ? Json() : Json(Printable(text, true));
}

Json Histogram(const std::map<std::string, int64_t>& counts) {
  std::map<std::string, int64_t> printable;
  for (const auto& [name, count] : counts) printable[Printable(name)] += count;
  return printable;
}

Json Numbers(const Ints& numbers) {
  return Array(numbers, [](int64_t number) { return number; });
}

Json PortJson(const tflite::TensorSummary& port) {
  return {{"name", Name(port.name)},
          {"type", port.dtype},
          {"shape", Numbers(port.shape)},
          {"quantization",
           port.scale ? Json{{"scale", *port.scale}, {"zero_point", port.zero_point}} : Json()}};
}

Json SignatureJson(const tflite::SignatureSummary& signature) {
  return {{"key", Name(signature.key)},
          {"inputs", Array(signature.inputs, PortJson)},
          {"outputs", Array(signature.outputs, PortJson)}};
}

Json FileJson(const std::optional<tflite::FileSummary>& file) {
  if (!file) return nullptr;
  const auto entry = [](const MetadataEntry& each) {
    return Json{{"name", Name(each.name)}, {"bytes", each.bytes.size()}};
  };
  return {{"signatures", Array(file->signatures, SignatureJson)},
          {"ops", Histogram(file->ops)},
          {"tensor_types", Histogram(file->tensor_types)},
          {"bytes", file->bytes},
          {"weight_bytes", file->weight_bytes},
          {"multiply_adds", file->multiply_adds},
          {"peak_memory_bytes", file->peak_memory_bytes},
          {"micro_arena_bytes", file->micro_arena_bytes ? Json(*file->micro_arena_bytes) : Json()},
          {"min_runtime_version", TextOrNull(file->min_runtime_version)},
          {"metadata", Array(file->metadata, entry)}};
}

Json BundleJson(const std::optional<bundle::Summary>& bundle) {
  if (!bundle) return nullptr;
  return {{"bytes", bundle->bytes},
          {"tokenizer", TextOrNull(bundle->tokenizer)},
          {"start_token", TextOrNull(bundle->start_token)},
          {"stop_tokens", Array(bundle->stop_tokens, Name)},
          {"has_chat_template", bundle->has_chat_template},
          {"context", bundle->context}};
}

Json DescriptionJson(const std::optional<description::Summary>& summary) {
  if (!summary) return nullptr;
  const auto number = [](double each) { return each; };
  return {{"name", Name(summary->name)},
          {"inputs", Array(summary->inputs, Name)},
          {"outputs", Array(summary->outputs, Name)},
          {"mean", Array(summary->mean, number)},
          {"std", Array(summary->deviation, number)},
          {"labels", Array(summary->labels, Name)},
          {"files", Array(summary->files, Name)}};
}

Json OutlineJson(const std::optional<ModelOutline>& outline) {
  if (!outline) return nullptr;
  const auto tensor = [](const ModelOutline::Tensor& each) {
    return Json{{"name", Name(each.name)}, {"op", Name(each.op)}};
  };
  return {{"inputs", Array(outline->inputs, Name)},
          {"outputs", Array(outline->outputs, Name)},
          {"tensors", Array(outline->tensors, tensor)},
          {"ops", Histogram(outline->ops)}};
}

Json TransposeJson(const SurvivingTranspose& transpose) {
  return {{"signature", Name(transpose.signature)}, {"node", Name(transpose.node)},
          {"type", Name(transpose.type)},           {"perm", Numbers(transpose.perm)},
          {"before", Name(transpose.before)},       {"after", Name(transpose.after)}};
}

Json ReportJson(const CheckReport& report) {
  const auto finding = [](const Finding& each) {
    Json json{
        {"name", Name(each.check)}, {"passed", each.passed}, {"message", TextOrNull(each.message)}};
    if (each.code) json["code"] = ToString(*each.code);
    return json;
  };
  return {{"model", Name(report.model)},
          {"passed", report.failures() == 0},
          {"engine", TextOrNull(report.engine)},
          {"file", FileJson(report.file)},
          {"checks", Array(report.findings, finding)}};
}

std::string Document(Json fields) {
  fields["format_version"] = kFormatVersion;
  return fields.dump(2) + '\n';
}

}  // namespace

std::string ToJson(const List<CheckReport>& reports) {
  return Document({{"passed", reports.All([](const auto& each) { return each.failures() == 0; })},
                   {"models", Array(reports, ReportJson)}});
}

std::string ToJson(const std::string& model, const Inspection& inspection) {
  return Document({{"model", Name(model)},
                   {"source", OutlineJson(inspection.source)},
                   {"file", FileJson(inspection.file)},
                   {"bundle", BundleJson(inspection.bundle)},
                   {"description", DescriptionJson(inspection.description)},
                   {"refusal", TextOrNull(inspection.refusal)},
                   {"transposes", Array(inspection.transposes, TransposeJson)}});
}

}  // namespace liteconv::cli
