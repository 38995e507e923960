#include "converter/camera/pixels.h"

#include "converter/description/description.h"
#include "converter/images/image_shape.h"
#include "converter/quantize/calibration.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/movement.h"
#include "ir/ops/quantization.h"
#include "ir/state.h"

namespace liteconv {
namespace {

struct Normalization {
  List<double> mean = {0}, deviation = {1};

  bool is_identity() const { return mean.AllAre(0) && deviation.AllAre(1); }
};

bool IsByte(std::optional<DType> dtype) { return dtype == DType::kU8 || dtype == DType::kI8; }

// What the source says that its input needs.
std::optional<Normalization> StatedNormalization(const Metadata& metadata) {
  if (metadata.pixel_divisor) return Normalization{.deviation = {*metadata.pixel_divisor}};
  const std::optional<description::Summary> summary = description::Summarize(metadata);
  if (!summary || summary->mean.empty() || summary->deviation.empty()) return std::nullopt;
  return Normalization{summary->mean, summary->deviation};
}

// PyTorch's numbers are for pixels of 0 to 1, and would make nonsense of those up to 255.
void RequireWholePixels(const Normalization& given) {
  const auto is_small = [](double each) { return each < 1; };
  if (!given.deviation.All(is_small) &&
      !(given.deviation.AllAre(1) &&
        given.mean.All([](double each) { return each > 0 && each < 1; })))
    return;
  const auto scaled = [](const List<double>& numbers) {
    return Join(numbers.Map([](double each) { return static_cast<float>(each * 255); }), ",");
  };
  Refuse(Code::kOptionMismatch, Option::kMean, " and ", Option::kStd,
         " look meant for pixels of 0 to 1, but these go up to 255",
         Advice("use ", Setting{Option::kMean, scaled(given.mean)}, " and ",
                Setting{Option::kStd, scaled(given.deviation)}));
}

// `numbers` along the axis of `x` that has so many.
Value PerChannel(const List<double>& numbers, Value x) {
  if (numbers.AllAre(numbers[0])) return Scalar(x, numbers[0]);
  Ints axes = {x.rank() - 1, 1};
  if (const std::optional<int64_t> colours = ColourAxisOf(x.shape()))
    axes = axes.Inserting(0, *colours);
  axes = axes.Filter(
      [&](int64_t axis) { return axis >= 0 && axis < x.rank() && x.dim(axis) == numbers.size(); });
  Require(!axes.empty(), Code::kOptionMismatch, Option::kMean, " or ", Option::kStd, " has ",
          numbers.size(), " numbers, but an input of ", x.shape(), " has not so many channels");
  return AlongAxis(Constant(x.graph(), Tensor::Of(x.dtype(), {numbers.size()}, numbers)), axes[0],
                   x.rank());
}

void Rewire(Node& input, DType dtype, const Normalization& normalization, bool turns,
            bool meets_integers) {
  Graph& graph = input.graph();
  const Type old = input.type();
  graph.set_origin(input.name());
  // Only an unused input can change its type, so its users wait on a stand-in.
  const Value stand_in = Filled(graph, old, 0);
  graph.ReplaceUses(input.result(), stand_in);
  graph.Retype(input, {dtype, turns ? old.shape.Pick({0, 2, 3, 1}) : old.shape});
  Value x = input.result();
  if (dtype != old.dtype && !meets_integers) {
    x = Cast(x, old.dtype);
    if (dtype == DType::kI8) x = x + 128;
  } else if (dtype != old.dtype) {
    // As a quantized type, the bytes reach integer kernels without passing through floats.
    x = Cast(Dequantize(x, Filled(graph, {DType::kF32, {}}, 1), Scalar(x, Lowest(dtype))),
             old.dtype);
  }
  if (!normalization.mean.AllAre(0)) x = x - PerChannel(normalization.mean, x);
  if (!normalization.deviation.AllAre(1)) x = x / PerChannel(normalization.deviation, x);
  graph.ReplaceUses(stand_in, turns ? ChannelsFirst(x) : x);
}

class PixelTaker {
 public:
  PixelTaker(Model& model, const ConvertOptions& options, Files& files, bool for_task)
      : model_(model),
        options_(options),
        for_task_(for_task),
        has_images_(options.quantize.CalibrationFiles().Any(
            [&](const std::string& path) { return IsFolderOfImages(path, files); })) {}

  Pixels Run() && {
    bool is_used = false;
    for (const auto& graph : model_.graphs) {
      had_integer_inputs_ = DataPorts(graph->inputs()).Any([](const Node* input) {
        return IsInteger(input->type().dtype);
      });
      for (Node* input : ChosenInputs(*graph)) {
        is_used |= IsFloat(input->type().dtype);
        Change(*input);
      }
    }
    Require(is_used || !options_.camera.normalizes(), Code::kOptionMismatch, Option::kMean, " and ",
            Option::kStd, " are for a float input, and the model has none");
    if (is_used) description::DropNormalization(model_.metadata);
    return std::move(pixels_);
  }

 private:
  // The type that the options give a float input, by name or along with all others.
  std::optional<DType> WantedType(const Node& input) const {
    std::optional<DType> wanted;
    for (const InterfaceType& each : options_.input_types) {
      if (each.name == input.name()) return each.dtype;
      if (each.name.empty() && !had_integer_inputs_) wanted = each.dtype;
    }
    return wanted;
  }

  List<Node*> ChosenInputs(const Graph& graph) const {
    List<Node*> inputs = DataPorts(graph.inputs());
    if (for_task_) return inputs;
    inputs = inputs.Filter([](const Node* input) { return IsFloat(input->type().dtype); });
    if (!options_.camera.normalizes() && !has_images_) {
      // Where activations are rounded, the samples give such an input its scale.
      if (NeedsSamples(options_.quantize.mode)) return {};
      return inputs.Filter([&](const Node* input) { return WantedType(*input) == DType::kU8; });
    }
    if (inputs.size() <= 1) return inputs;
    List<Node*> named =
        inputs.Filter([&](const Node* input) { return WantedType(*input).has_value(); });
    Require(!named.empty(), Code::kOptionMismatch, "several inputs could take the pixels",
            Advice("name it, as in ", Setting{Option::kInputTypes, inputs[0]->name() + "=uint8"},
                   ", or with float32"));
    return named;
  }

  Normalization NormalizationFor(const Node& input, DType dtype) const {
    const CameraOptions& camera = options_.camera;
    if (camera.normalizes()) {
      Normalization given;
      if (!camera.mean.empty()) given.mean = List<double>::From(camera.mean);
      if (!camera.deviation.empty()) given.deviation = List<double>::From(camera.deviation);
      if (for_task_ || has_images_ || IsByte(dtype)) RequireWholePixels(given);
      return given;
    }
    // Samples alone must not change what an app has to feed.
    const bool may_change = for_task_ || IsByte(WantedType(input));
    const std::optional<Normalization> stated = StatedNormalization(model_.metadata);
    if (stated && (may_change || stated->is_identity())) return *stated;
    Require(IsByte(WantedType(input)), Code::kOptionMismatch, "input ", Quote(input.name()),
            " is to get pixels of 0 to 255, and the model does not say how it scales them",
            Advice("give the numbers of its training, such as ImageNet's ",
                   Setting{Option::kMean, "123.675,116.28,103.53"}, " and ",
                   Setting{Option::kStd, "58.395,57.12,57.375"}, ", or ",
                   Setting{Option::kStd, "1"}, " if it takes them as they are"));
    return {};
  }

  void RequireFitForTask(const Node& input, DType dtype) const {
    Require(dtype == DType::kU8 || dtype == DType::kF32, Code::kOptionMismatch,
            "MediaPipe feeds uint8 or float32 pixels, not ", dtype);
    const Dims& shape = input.shape();
    Require(IsStatic(shape.Sub(1)) && MayEqual(shape[0], 1), Code::kNeedsFixedSize,
            "MediaPipe feeds one image of a fixed size, but input ", Quote(input.name()), " is ",
            shape, Advice("set it with ", Option::kShapes));
  }

  void Change(Node& input) {
    const bool is_float = IsFloat(input.type().dtype);
    const DType dtype =
        is_float
            ? WantedType(input).value_or(options_.quantize.io_type.value_or(input.type().dtype))
            : input.type().dtype;
    if (for_task_) RequireFitForTask(input, dtype);
    const Normalization normalization = is_float ? NormalizationFor(input, dtype) : Normalization();
    pixels_.was_channels_first = for_task_ && ColourAxisOf(input.shape()) == 1;
    const auto rounds = [](const Node* node) {
      return node->Is(ops::kFakeQuant) || node->Is(ops::kQuantize);
    };
    const bool meets_integers =
        NeedsSamples(options_.quantize.mode) || input.graph().InOrder().Any(rounds);
    // Wider integers get their scale from the samples.
    Rewire(input, IsByte(dtype) ? dtype : input.type().dtype, normalization,
           pixels_.was_channels_first, meets_integers);
    const auto listed = [](const List<double>& numbers) {
      return Join(numbers.Map([](double each) { return static_cast<float>(each); }), ",");
    };
    if (!pixels_.notes.empty()) return;
    pixels_.notes.push_back(Diagnostic::Of(
        {Code::kCamera, SourceNode{input.name()}, "input ", Quote(input.name()), " is ",
         for_task_ ? Cat(input.type()) : Cat(input.type().dtype),
         dtype == DType::kI8 ? ", takes raw values less 128" : ", takes raw values",
         normalization.is_identity() ? ", and passes them to the source's first op"
                                     : Cat(", and computes (x - ", listed(normalization.mean),
                                           ") / ", listed(normalization.deviation), " itself")}));
  }

  Model& model_;
  const ConvertOptions& options_;
  bool for_task_;
  bool has_images_;
  // Of the current graph as it came, since its inputs turn into integers one by one.
  bool had_integer_inputs_ = false;
  Pixels pixels_;
};

}  // namespace

Pixels TakePixels(Model& model, const ConvertOptions& options, Files& files, bool for_task) {
  return PixelTaker(model, options, files, for_task).Run();
}

}  // namespace liteconv
