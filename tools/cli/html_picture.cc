#include "tools/cli/html_picture.h"

#include "absl/strings/match.h"
#include "converter/inspect/arrangement.h"
#include "tools/cli/reports.h"

namespace liteconv::cli {
namespace {

using Box = tflite::Diagram::Box;

constexpr int64_t kBoxHeight = 52;
constexpr int64_t kRowHeight = 76;
constexpr int64_t kHeading = 36;

// The end of a long name tells more than its start.
std::string Fitted(const std::string& text) {
  constexpr size_t kLongest = 29;
  if (text.size() <= kLongest) return Xml(text);
  size_t start = text.size() - kLongest + 1;
  // A character's further bytes are 10xxxxxx in UTF-8.
  while (start < text.size() && (static_cast<unsigned char>(text[start]) & 0xC0U) == 0x80U) ++start;
  return "…" + Xml(text.substr(start));
}

std::string_view KindOf(const Box& box) {
  if (box.op == "input" || box.op == "output") return "port";
  if (box.op == "TRANSPOSE") return "transpose";
  const auto is_named = [&](const char* word) { return absl::StrContains(box.op, word); };
  return List<const char*>{"CONV", "FULLY", "MATMUL", "LSTM"}.Any(is_named) ? "layer" : "other";
}

std::string DrawWire(const Arrangement& arranged, const Arrangement::Wire& wire) {
  Arrangement::Point at = arranged.boxes[wire.from];
  std::string path = Cat('M', at.x, ' ', at.row * kRowHeight + kBoxHeight);
  for (const Arrangement::Point next :
       wire.crossings + List<Arrangement::Point>{arranged.boxes[wire.to]}) {
    const int64_t top = next.row * kRowHeight;
    const int64_t bend = top - (kRowHeight - kBoxHeight) / 2;
    path += Cat('V', top - kRowHeight + kBoxHeight, 'C', at.x, ' ', bend, ' ', next.x, ' ', bend,
                ' ', next.x, ' ', top);
    at = next;
  }
  return Cat("<path d=\"", path, "\"/>\n");
}

// `is_cut` marks a box with a source whose wire is left out.
std::string DrawBox(const tflite::Diagram& diagram, const Box& box, Arrangement::Point at,
                    bool is_cut) {
  const List<std::string> sources =
      box.sources.Map([&](int64_t i) { return diagram.boxes[i].name; });
  const std::string details =
      Cat(box.op, ' ', box.name, ": ", box.type, sources.empty() ? "" : "\nreads ",
          Join(sources, ", "), box.weights.empty() ? "" : "\nconstants ", Join(box.weights, ", "));
  return Cat("<g class=\"box ", KindOf(box), "\" transform=\"translate(",
             at.x - Arrangement::kBoxWidth / 2, ' ', at.row * kRowHeight, ")\"><title>",
             Xml(details), "</title>", is_cut ? R"(<path class="far" d="M24 0v-16"/>)" : "",
             "<rect width=\"", Arrangement::kBoxWidth, "\" height=\"", kBoxHeight,
             R"(" rx="6"/><text class="op" x="8" y="16">)", Fitted(box.op),
             R"(</text><text x="8" y="31">)", Fitted(box.name), R"(</text><text x="8" y="45">)",
             Fitted(box.type), "</text></g>\n");
}

}  // namespace

std::string ToSvg(const List<tflite::Diagram>& diagrams) {
  const List<Arrangement> arrangements = diagrams.Map([](const tflite::Diagram& diagram) {
    return Arrange(diagram.boxes.Map([](const Box& box) { return box.sources; }));
  });
  int64_t width = 0;
  for (const Arrangement& each : arrangements) width = std::max(width, each.width);
  std::string shapes;
  int64_t height = 0;
  for (int64_t i = 0; i < diagrams.size(); ++i) {
    const Arrangement& arranged = arrangements[i];
    const List<Box>& boxes = diagrams[i].boxes;
    height += kHeading;
    shapes += Cat("<g transform=\"translate(", (width - arranged.width) / 2, ' ', height,
                  R"svg()"><text class="heading" y="-12" x=")svg", arranged.width / 2, "\">",
                  Fitted(diagrams[i].name), "</text>\n");
    Ints drawn(boxes.size(), 0);
    for (const Arrangement::Wire& wire : arranged.wires) {
      shapes += DrawWire(arranged, wire);
      ++drawn[wire.to];
    }
    for (int64_t k = 0; k < boxes.size(); ++k)
      shapes +=
          DrawBox(diagrams[i], boxes[k], arranged.boxes[k], drawn[k] < boxes[k].sources.size());
    shapes += "</g>\n";
    height += arranged.rows * kRowHeight;
  }
  return Cat("<svg width=\"", width, "\" height=\"", height, "\" viewBox=\"0 0 ", width, ' ',
             height, "\">\n", shapes, "</svg>");
}

}  // namespace liteconv::cli
