#include "converter/several_models.h"

#include "converter/formats.h"

namespace liteconv {
namespace {

// Tells which names in the options are meant for which model.
class Addressees {
 public:
  Addressees(const List<KeyedSource>& sources, const ImportOptions& options) : sources_(sources) {
    if (options.inputs.empty() && options.outputs.empty() && options.shapes.empty()) return;
    for (const KeyedSource& each : sources) {
      const ModelOutline outline = OutlineModel(each.source, {.tags = options.tags});
      tensors_.push_back(outline.inputs + outline.outputs +
                         outline.tensors.Map(std::mem_fn(&ModelOutline::Tensor::name)));
    }
  }

  // Without its key. Empty if it is for other models. One that none has goes to all, which refuse
  // it.
  std::string For(int64_t model, const std::string& name) const {
    for (int64_t i = 0; i < sources_.size(); ++i) {
      const std::string start = sources_[i].key + '/';
      if (name.starts_with(start)) return i == model ? name.substr(start.size()) : "";
    }
    const auto has_it = [&](const List<std::string>& tensors) { return tensors.Contains(name); };
    return has_it(tensors_[model]) || !tensors_.Any(has_it) ? name : "";
  }

  ImportOptions OptionsFor(int64_t model, ImportOptions options) const {
    for (List<std::string>* names : {&options.inputs, &options.outputs}) {
      *names = names->Map([&](const std::string& name) { return For(model, name); })
                   .Filter([](const std::string& name) { return !name.empty(); });
    }
    for (InputShape& shape : options.shapes) shape.name = For(model, shape.name);
    options.shapes =
        options.shapes.Filter([](const InputShape& each) { return !each.name.empty(); });
    return options;
  }

 private:
  const List<KeyedSource>& sources_;
  List<List<std::string>> tensors_;
};

void Append(Model& all, const std::string& key, Model part) {
  part.MergeEqualGraphs();
  for (const Variable& variable : part.variables()) {
    Require(all.graphs.All([&](const auto& graph) { return !graph->FindVariable(variable.name); }),
            Code::kOptionMismatch, "its variable ", Quote(variable.name),
            " has the name of another model's",
            Advice("name them apart in the source, or convert each model on its own"));
  }
  all.has_explicit_state |= part.has_explicit_state;
  for (std::unique_ptr<Graph>& graph : part.graphs) {
    graph->set_name(part.graphs.size() == 1 ? key : Cat(key, '_', graph->name()));
    all.AddSignature(std::move(graph));
  }
  all.source_kernels.int16 |= part.source_kernels.int16;
  all.source_kernels.hybrid |= part.source_kernels.hybrid;
  const auto has_any = [](const Metadata& metadata) {
    return !metadata.entries.empty() || metadata.archive.size() > 0;
  };
  if (!has_any(part.metadata)) return;
  Require(!has_any(all.metadata), Code::kOptionMismatch,
          "it has metadata, as another model has, and one file holds only one model's");
  all.metadata = std::move(part.metadata);
}

}  // namespace

Model ImportModels(const List<KeyedSource>& sources, const ImportOptions& options) {
  if (sources.size() == 1 && sources[0].key.empty()) return ImportModel(sources[0].source, options);
  const Addressees addressees(sources, options);
  Model all;
  for (int64_t i = 0; i < sources.size(); ++i) {
    const KeyedSource& each = sources[i];
    InContext([&] { return each.source.path; },
              [&] {
                Require(each.source.format != Format::kHuggingFace, Code::kOptionMismatch,
                        "a language model has its own keys, and is converted alone");
                Append(all, each.key, ImportModel(each.source, addressees.OptionsFor(i, options)));
              });
  }
  return all;
}

}  // namespace liteconv
