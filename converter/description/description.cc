#include "converter/description/description.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "converter/support/zip.h"
#include "schema/tflite_metadata_generated.h"

namespace liteconv::description {
namespace {

constexpr const char* kEntry = "TFLITE_METADATA";
constexpr const char* kLabelFile = "labels.txt";

template <typename T>
T& AddTo(std::vector<std::unique_ptr<T>>& tables) {
  return *tables.emplace_back(std::make_unique<T>());
}

// Null unless there is a sound description of a graph.
std::unique_ptr<fb::ModelT> Unpacked(const Metadata& metadata) {
  for (const MetadataEntry& entry : metadata.entries) {
    if (entry.name != kEntry || entry.bytes.size() >= INT32_MAX) continue;
    // The copy is aligned, as the entry may not be.
    const std::vector<uint8_t> bytes(entry.bytes.text().begin(), entry.bytes.text().end());
    // Tables may be shared, and each use would be unpacked.
    constexpr int kMostTables = 10'000;
    flatbuffers::Verifier verifier(bytes.data(), bytes.size(), 16, kMostTables);
    if (!fb::VerifyModelBuffer(verifier)) continue;
    std::unique_ptr<fb::ModelT> model = fb::UnPackModel(bytes.data());
    if (!model->graphs.empty()) return model;
  }
  return nullptr;
}

void Store(const fb::ModelT& model, Metadata& metadata) {
  flatbuffers::FlatBufferBuilder builder;
  fb::FinishModelBuffer(builder, fb::Model::Pack(builder, &model));
  const uint8_t* start = builder.GetBufferPointer();
  DropDescription(metadata);
  metadata.entries.push_back({kEntry, Bytes::Own(std::string(start, start + builder.GetSize()))});
}

// Null if the first input has none.
fb::NormalizationT* NormalizationIn(fb::ModelT& model) {
  if (model.graphs[0]->inputs.empty()) return nullptr;
  for (const auto& step : model.graphs[0]->inputs[0]->steps) {
    if (fb::NormalizationT* found = step->action.AsNormalization()) return found;
  }
  return nullptr;
}

// MediaPipe knows a detector's outputs by these names, and Android Studio makes methods of them.
std::pair<std::string, std::string> NameAndMeaning(const Port& port) {
  using enum Role;
  switch (port.role) {
    case kPixels:
      return {"image", "Red, green and blue, from 0 to 255."};
    case kProbabilities:
      return {"probability", "The probability of each class."};
    case kMasks:
      return {"segmentation_masks", "The probability of each class at each pixel."};
    case kBoxes:
      return {"location", "The top, left, bottom and right edge of each box, from 0 to 1."};
    case kClasses:
      return {"category", "The class of each box."};
    case kScores:
      return {"score", "The confidence in each box."};
    case kCount:
      return {"number of detections", "How many of the boxes count."};
    case kClassAxis:
    case kOther:
      break;
  }
  return {port.name, ""};
}

std::unique_ptr<fb::ContentT> ContentOf(Role role) {
  auto content = std::make_unique<fb::ContentT>();
  const auto set_axes = [&](int first, int last) {
    content->axes = std::make_unique<fb::AxesT>(fb::AxesT{.first = first, .last = last});
  };
  if (role == Role::kPixels || role == Role::kMasks) {
    fb::ImageT image;
    image.colours = role == Role::kPixels ? fb::Colours::Rgb : fb::Colours::Grey;
    content->kind.Set(std::move(image));
  } else if (role == Role::kBoxes) {
    content->kind.Set(fb::BoxesT{.order = {1, 0, 3, 2}, .form = fb::BoxForm::Edges});
  } else {
    content->kind.Set(fb::FeaturesT());
  }
  if (role == Role::kMasks) set_axes(1, 2);
  if (role == Role::kBoxes || role == Role::kClasses || role == Role::kScores) set_axes(2, 2);
  return content;
}

void Fill(fb::PortT& table, const Port& port) {
  std::tie(table.name, table.description) = NameAndMeaning(port);
  table.content = ContentOf(port.role);
  table.bounds = std::make_unique<fb::BoundsT>();
  if (port.role == Role::kPixels) {
    AddTo(table.steps).action.Set(fb::NormalizationT{.mean = {0}, .deviation = {1}});
    *table.bounds = {.highest = {255}, .lowest = {0}};
  }
  if (port.role == Role::kProbabilities) *table.bounds = {.highest = {1}, .lowest = {0}};
}

void Attach(Metadata& metadata, const ZipMember& file) {
  List<ZipMember> members = {file};
  if (metadata.archive.size() > 0) {
    ZipReader reader(metadata.archive);
    for (int64_t i = 0; i < reader.names().size(); ++i) {
      if (reader.names()[i] != file.name) members.push_back({reader.names()[i], reader.Read(i)});
    }
  }
  metadata.archive = Bytes::Own(WriteZip(members));
}

// Empty if there is none.
std::string LabelFileOf(const fb::ModelT& model) {
  const auto holds_labels = [](const auto& file) {
    return file->role == fb::FileRole::AxisLabels || file->role == fb::FileRole::ValueLabels;
  };
  for (const auto& output : model.graphs[0]->outputs) {
    const auto found = std::ranges::find_if(output->files, holds_labels);
    if (found != output->files.end()) return (*found)->name;
  }
  const auto found = std::ranges::find_if(model.files, holds_labels);
  return found == model.files.end() ? "" : (*found)->name;
}

}  // namespace

void Describe(Metadata& metadata, const std::string& name, const List<Port>& inputs,
              const List<Port>& outputs, const List<std::string>& labels) {
  fb::ModelT model;
  if (const std::unique_ptr<fb::ModelT> old = Unpacked(metadata)) {
    model.author = old->author;
    model.licence = old->licence;
    model.version = old->version;
    model.description = old->description;
  }
  model.name = name;
  model.oldest_parser = "1.0.0";
  fb::GraphT& graph = AddTo(model.graphs);
  for (const Port& port : inputs) Fill(AddTo(graph.inputs), port);
  // Labels that belong to no one output belong to the model.
  std::vector<std::unique_ptr<fb::FileT>>* labelled = &model.files;
  fb::FileRole label_role = fb::FileRole::AxisLabels;
  for (const Port& port : outputs) {
    fb::PortT& table = AddTo(graph.outputs);
    Fill(table, port);
    if (List<Role>{Role::kClassAxis, Role::kProbabilities, Role::kMasks, Role::kClasses}.Contains(
            port.role))
      labelled = &table.files;
    if (port.role != Role::kClasses) continue;
    label_role = fb::FileRole::ValueLabels;
    AddTo(graph.output_groups) = {.name = "detection_result",
                                  .ports = {"location", "category", "score"}};
    model.oldest_parser = "1.2.0";
  }
  if (!labels.empty()) {
    AddTo(*labelled) = {.name = kLabelFile, .description = "The classes.", .role = label_role};
    const auto as_line = [](const std::string& label) {
      return absl::StrReplaceAll(label, {{"\n", " "}, {"\r", " "}}) + '\n';
    };
    Attach(metadata, {kLabelFile, Bytes::Own(Join(labels.Map(as_line), ""))});
  }
  Store(model, metadata);
}

std::optional<Summary> Summarize(const Metadata& metadata) {
  const std::unique_ptr<fb::ModelT> model = Unpacked(metadata);
  if (!model) return std::nullopt;
  Summary summary{model->name};
  for (const auto& port : model->graphs[0]->inputs) summary.inputs.push_back(port->name);
  for (const auto& port : model->graphs[0]->outputs) summary.outputs.push_back(port->name);
  if (const fb::NormalizationT* normalization = NormalizationIn(*model)) {
    summary.mean = List<double>::From(normalization->mean);
    summary.deviation = List<double>::From(normalization->deviation);
  }
  if (metadata.archive.size() == 0) return summary;
  ZipReader reader(metadata.archive);
  summary.files = reader.names();
  const int64_t labels = summary.files.IndexOf(LabelFileOf(*model));
  if (labels >= 0) summary.labels = LabelsIn(reader.Read(labels).text());
  return summary;
}

void DropNormalization(Metadata& metadata) {
  const std::unique_ptr<fb::ModelT> model = Unpacked(metadata);
  fb::NormalizationT* normalization = model ? NormalizationIn(*model) : nullptr;
  if (normalization == nullptr) return;
  *normalization = {.mean = {0}, .deviation = {1}};
  model->graphs[0]->inputs[0]->bounds =
      std::make_unique<fb::BoundsT>(fb::BoundsT{.highest = {255}, .lowest = {0}});
  Store(*model, metadata);
}

void DropDescription(Metadata& metadata) {
  metadata.entries =
      metadata.entries.Filter([](const MetadataEntry& entry) { return entry.name != kEntry; });
}

List<std::string> LabelsIn(std::string_view text) {
  List<std::string> labels;
  for (const absl::string_view line :
       absl::StrSplit(absl::string_view(text.data(), text.size()), '\n')) {
    labels.emplace_back(absl::StripAsciiWhitespace(line));
  }
  while (!labels.empty() && labels.back().empty()) labels.pop_back();
  return labels;
}

}  // namespace liteconv::description
