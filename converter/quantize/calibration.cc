#include "converter/quantize/calibration.h"

#include <set>

#include "absl/strings/ascii.h"
#include "converter/images/decode.h"
#include "converter/images/image_shape.h"
#include "converter/images/resize.h"
#include "converter/numpy/samples.h"
#include "converter/support/parallel.h"
#include "converter/support/paths.h"
#include "converter/support/progress.h"
#include "ir/state.h"

namespace liteconv {
namespace {

// The paths within a folder, in the order of their names.
struct FolderContent {
  List<std::string> images, arrays;
  int64_t others = 0;
};

FolderContent ContentOf(const std::string& folder, Files& files) {
  FolderContent content;
  std::set<std::string> visited;
  for (List<std::string> pending = {""}; !pending.empty();) {
    const std::string within = pending.back();
    pending.pop_back();
    // A link may lead back up.
    if (!visited.insert(files.Resolve(PathIn(folder, within))).second) continue;
    for (const std::string& name : files.NamesIn(PathIn(folder, within))) {
      // Among the hidden files are the "._photo.jpg" of macOS, and thumbnails.
      if (name.starts_with('.')) continue;
      const std::string path = PathIn(within, name);
      const std::string extension = absl::AsciiStrToLower(ExtensionOf(path));
      if (files.KindOf(PathIn(folder, path)) == Files::Kind::kFolder) {
        pending.push_back(path);
      } else if (List<std::string>{".jpg", ".jpeg", ".jfif", ".png"}.Contains(extension)) {
        content.images.push_back(path);
      } else if (extension == ".npz" || extension == ".npy") {
        content.arrays.push_back(path);
      } else {
        ++content.others;
      }
    }
    std::ranges::sort(pending);
  }
  std::ranges::sort(content.images);
  std::ranges::sort(content.arrays);
  return content;
}

List<List<Tensor>> RunsInFile(const Graph& graph, const std::string& path, Files& files) {
  return ToSamples(ReadArrays(files.Read(path)), DataPorts(graph.inputs()), true);
}

// Turns image files into samples of one input.
class ImageFeeder {
 public:
  explicit ImageFeeder(const Node& input) : type_(input.type()) {
    constexpr int64_t kFreeSide = 320;
    const std::optional<int64_t> axis = ColourAxisOf(type_.shape);
    Require(axis && List<DType>{DType::kF32, DType::kU8, DType::kI8}.Contains(type_.dtype),
            Code::kBadSamples, "it holds images, but input ", Quote(input.name()), " is ", type_,
            Advice("save its samples as an .npz file"));
    is_channels_last_ = axis == type_.rank() - 1;
    const Ints sizes = type_.shape.Sub(type_.rank() - 3).Map([&](Dim size) {
      return size.is_static() ? size.size() : kFreeSide;
    });
    sizes_ = is_channels_last_ ? sizes : sizes.Pick({1, 2, 0});
    Require(!type_.shape.Contains(0), Code::kBadSamples, "input ", Quote(input.name()),
            " is empty");
  }

  int64_t height() const { return sizes_[0]; }
  int64_t width() const { return sizes_[1]; }

  Tensor SampleOf(const Bytes& file) const {
    const Tensor decoded = DecodeImage(file, 2 * std::max(height(), width()));
    Tensor image = FitImage(decoded, height(), width(), sizes_[2]);
    if (!is_channels_last_) image = image.Transposed({2, 0, 1});
    const double offset = type_.dtype == DType::kI8 ? -128 : 0;
    image = Tensor::Of(type_.dtype, image.sizes(),
                       image.values<double>().Map([&](double pixel) { return pixel + offset; }));
    if (type_.rank() == 3) return image;
    const int64_t batch = type_.shape[0].is_static() ? type_.shape[0].size() : 1;
    return image.Reshaped(Ints{1} + image.sizes()).Broadcast(Ints{batch} + image.sizes());
  }

 private:
  Type type_;
  bool is_channels_last_ = true;
  // Height, width and channels.
  Ints sizes_;
};

Calibration ReadImages(const Graph& graph, const std::string& folder, const FolderContent& content,
                       Files& files, int64_t most) {
  const List<Node*> inputs = DataPorts(graph.inputs());
  Require(inputs.size() == 1, Code::kBadSamples, "it holds images, but the model has ",
          inputs.size(), " inputs", Advice("save their samples as an .npz file"));
  const ImageFeeder feeder(*inputs[0]);
  const int64_t found = content.images.size();
  const int64_t count = std::min(found, most);
  Calibration calibration{List<List<Tensor>>(count)};
  Progress progress("reading images", count);
  ParallelFor(count, [&](int64_t i) {
    const std::string& name = content.images[i * found / count];
    calibration.runs[i] = {
        InContext([&] { return Quote(name); },
                  [&] { return feeder.SampleOf(files.Read(PathIn(folder, name))); })};
    progress.Advance();
  });
  const int64_t others = content.others + content.arrays.size();
  calibration.notes = {Diagnostic::Of(
      {Code::kCalibrationFiles, "the samples are ", count, count < found ? Cat(" of ", found) : "",
       found == 1 ? " image" : " images", ", scaled to cover ", feeder.width(), " by ",
       feeder.height(), " and cropped to the middle",
       others == 0 ? "" : Cat("; files that are no JPEG or PNG were left out (", others, ')')})};
  return calibration;
}

}  // namespace

Calibration ReadCalibration(const Graph& graph, const std::string& path, Files& files,
                            int64_t most_images) {
  if (files.KindOf(path) != Files::Kind::kFolder) return {RunsInFile(graph, path, files)};
  const FolderContent content = ContentOf(path, files);
  if (!content.images.empty()) return ReadImages(graph, path, content, files, most_images);
  Require(!content.arrays.empty(), Code::kBadSamples,
          "the folder holds no JPEG, PNG or NumPy file");
  Calibration calibration;
  for (const std::string& name : content.arrays) {
    calibration.runs += InContext([&] { return Quote(name); },
                                  [&] { return RunsInFile(graph, PathIn(path, name), files); });
  }
  return calibration;
}

bool IsFolderOfImages(const std::string& path, Files& files) {
  return files.KindOf(path) == Files::Kind::kFolder && !ContentOf(path, files).images.empty();
}

}  // namespace liteconv
