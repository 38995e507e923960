#include "tools/cli/html_view.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "converter/support/paths.h"
#include "tools/cli/html_picture.h"
#include "tools/cli/reports.h"
#include "tools/cli/terminal.h"

namespace liteconv::cli {
namespace {

constexpr std::string_view kStyle =
#include "tools/cli/view.css.inc"
    ;
constexpr std::string_view kScript =
#include "tools/cli/view.js.inc"
    ;

std::string Element(std::string_view tag, const std::string& html, std::string_view kind = "") {
  return Cat('<', tag, kind.empty() ? "" : Cat(" class=\"", kind, '"'), '>', html, "</", tag, '>');
}

std::string Section(std::string_view kind, const std::string& heading, const std::string& html) {
  return Element("section", Element("h3", heading) + html, kind) + '\n';
}

// Every cell is text.
std::string Cells(std::string_view tag, const List<std::string>& texts) {
  return Join(texts.Map([&](const std::string& text) { return Element(tag, Xml(text)); }), "");
}

std::string Table(const List<std::string>& headings, const List<std::string>& rows) {
  const auto row = [](const std::string& cells) { return Element("tr", cells); };
  return Cat(R"(<div class="table" tabindex="0"><table>)",
             Element("thead", row(Cells("th", headings))),
             Element("tbody", Join(rows.Map(row), "\n")), "</table></div>");
}

std::string OpCounts(const std::string& heading, const std::map<std::string, int64_t>& ops) {
  if (ops.empty()) return "";
  List<std::pair<std::string, int64_t>> sorted(ops.begin(), ops.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& each) { return each.second; });
  std::string items;
  for (const auto& [op, count] : sorted)
    items += Element("li", Cat(Xml(op), ' ', Element("b", Cat(count))));
  return Section("ops", Cat(heading, ": ", Total(ops)), Element("ul", items));
}

std::string Interface(const tflite::FileSummary& file) {
  List<std::string> rows;
  for (const tflite::SignatureSummary& signature : file.signatures) {
    for (const auto* ports : {&signature.inputs, &signature.outputs}) {
      const std::string role = Cat(ports == &signature.inputs ? "input" : "output",
                                   file.signatures.size() > 1 ? " of " + signature.key : "");
      for (const tflite::TensorSummary& port : *ports) {
        const std::string grid =
            port.scale ? Cat(", scale ", *port.scale, ", zero point ", port.zero_point) : "";
        rows.push_back(Cells("td", {role, port.name, TypeText(port) + grid}));
      }
    }
  }
  return Section("interface", "Inputs and outputs", Table({"Role", "Name", "Type"}, rows));
}

std::string Interface(const ModelOutline& source) {
  List<std::string> rows;
  for (const std::string& name : source.inputs) rows.push_back(Cells("td", {"input", name}));
  for (const std::string& name : source.outputs) rows.push_back(Cells("td", {"output", name}));
  return Section("interface", "Inputs and outputs", Table({"Role", "Name"}, rows));
}

std::string Picture(const List<tflite::Diagram>& diagrams) {
  return Section(
      "graph", "Graph",
      Cat(R"(<div class="tools"><input type="search" aria-label="Find an op or a name" )",
          R"(placeholder="Find an op or a name"><button type="button" data-zoom="0.7">Zoom out</button>)",
          R"(<button type="button" data-zoom="1.43">Zoom in</button></div>)",
          R"(<div class="canvas" tabindex="0" role="group" aria-label="The graph">)",
          ToSvg(diagrams), R"(</div><p class="details" role="status"></p>)"));
}

}  // namespace

void HtmlView::Watch(ConvertOptions& options, const std::shared_ptr<RunFiles>& files) {
  const List<std::string> others = options.quantize.CalibrationFiles();
  options.observe_file = [this, files, others](const Bytes& file) {
    file_ = tflite::Summarize(file);
    diagrams_ = tflite::DiagramsOf(file);
    for (const auto& read : files->SizesRead()) {
      const auto holds = [&](const std::string& other) {
        return read.first == other || read.first.starts_with(PathIn(other, ""));
      };
      source_bytes_ += others.Any(holds) ? 0 : read.second;
    }
  };
  options.quantize.observe_layer = [this](const LayerError& layer) { layers_.push_back(layer); };
  options.host.report = [this, report = options.host.report](const Diagnostic& diagnostic) {
    if (diagnostic.severity() != Severity::kRemark) diagnostics_.push_back(diagnostic);
    report(diagnostic);
  };
}

std::string HtmlView::Remarks() const {
  std::string html;
  for (const Diagnostic& each : diagnostics_) {
    const bool is_error = each.severity() == Severity::kError;
    const std::string kind = is_error                                ? "error"
                             : each.severity() == Severity::kWarning ? "warning"
                                                                     : "note";
    html += Element("p",
                    Cat(Element("b", is_error ? "It cannot be converted: " : kind + ": "),
                        Xml(each.Whole().Worded(FlagOf))),
                    "remark " + kind);
  }
  return html;
}

std::string HtmlView::Figures() const {
  const auto figure = [](const char* name, const std::string& value) {
    return Element("div", Element("dt", name) + Element("dd", Xml(value)));
  };
  return Element(
      "dl",
      Cat(figure("Size before", Size(source_bytes_)), figure("Size after", Size(file_->bytes)),
          figure("Multiply-adds",
                 absl::StrFormat("%.3g M", static_cast<double>(file_->multiply_adds) / 1e6)),
          figure("Peak activations", Size(file_->peak_memory_bytes)),
          file_->micro_arena_bytes ? figure("Micro's arena", Size(*file_->micro_arena_bytes)) : "",
          file_->min_runtime_version.empty()
              ? ""
              : figure("Oldest runtime", file_->min_runtime_version)),
      "figures");
}

std::string HtmlView::Layers() const {
  if (layers_.empty()) return "";
  List<LayerError> sorted = layers_;
  std::ranges::stable_sort(sorted, std::greater(), &LayerError::error);
  const List<std::string> rows = sorted.Map([&](const LayerError& each) {
    return Cat(
        Cells("td", {each.layer, each.precision, absl::StrFormat("%.2f%%", 100 * each.error)}),
        absl::StrFormat(R"(<td><meter aria-hidden="true" value="%g" max="%g"></meter></td>)",
                        each.error, sorted[0].error));
  });
  return Section(
      "layers", "Error by layer",
      Element("p", "How far the outputs move on one sample when only that layer is quantized.") +
          Table({"Layer", "Precision", "Error", ""}, rows));
}

std::string HtmlView::ToHtml(const std::string& model,
                             const std::optional<ModelOutline>& source) const {
  std::string view = Remarks();
  if (file_)
    view += Figures() + Interface(*file_) + OpCounts("Ops in the .tflite file", file_->ops);
  if (source)
    view += (file_ ? "" : Interface(*source)) + OpCounts("Ops in the source", source->ops);
  if (file_) view += Layers() + Picture(diagrams_);
  return Cat("<!doctype html>\n", R"(<html lang="en"><meta charset="utf-8">)",
             R"(<meta name="viewport" content="width=device-width, initial-scale=1">)",
             R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; )",
             R"(style-src 'unsafe-inline'; script-src 'unsafe-inline'">)",
             Element("title", Xml(model)), '\n', Element("style", std::string(kStyle)),
             Element("main", Element("h1", Xml(model)) + Element("div", view, "view")),
             "\n<script type=\"module\">", kScript, "activate(document.body);\n</script></html>\n");
}

}  // namespace liteconv::cli
