#include "converter/numpy/samples.h"

#include <cmath>

#include "ir/base/limits.h"
#include "ir/ops/leaves.h"

namespace liteconv {
namespace {

const Type& TypeOf(const Node& end) {
  return end.Is(ops::kOutput) ? end.operand(0).type() : end.type();
}

std::string DescribeEnd(const Node& end) {
  return Cat(end.Is(ops::kOutput) ? "output " : "input ", Quote(end.name()));
}

const NamedTensor& FindArray(const List<NamedTensor>& arrays, const Node& end, bool is_only_end) {
  const auto names = arrays.Map([](const NamedTensor& array) { return array.name; });
  if (names.Contains(end.name())) return arrays[names.IndexOf(end.name())];
  const bool is_unnamed = names.size() == 1 && (names[0].empty() || names[0] == "arr_0");
  if (is_unnamed && is_only_end) return arrays[0];
  Require(!is_unnamed, "there is no array for ", DescribeEnd(end),
          ": the file has one array without a name, and the model needs several; save them by "
          "name with np.savez");
  const std::string nearest = Suggestion(end.name(), names);
  constexpr int64_t kListed = 8;
  const auto listed = names.Sub(0, std::min(names.size(), kListed)).Map(Quote);
  Refuse("there is no array for ", DescribeEnd(end), "; the file has ",
         names.empty() ? "no arrays" : Join(listed, ", "), names.size() > kListed ? ", ..." : "",
         nearest.empty()
             ? Cat("; save it with np.savez(file, **{", Quote(end.name()), ": samples})")
             : nearest);
}

bool Fits(const Ints& sizes, const Dims& shape) {
  if (sizes.size() != shape.size()) return false;
  for (int64_t axis = 0; axis < sizes.size(); ++axis) {
    const Dim size = shape[axis];
    if (size.is_static() ? size != sizes[axis] : sizes[axis] == 0 && size.lowest() > 0)
      return false;
  }
  return true;
}

// The array with the samples on a leading axis of their own.
Tensor Stacked(const Tensor& array, const Node& end) {
  const Ints& sizes = array.sizes();
  const Dims& shape = TypeOf(end).shape;
  if (!sizes.empty()) {
    for (const Ints& sample : {sizes.Sub(1), sizes.With(0, 1)}) {
      if (!Fits(sample, shape)) continue;
      Require(sizes[0] > 0, "it has no samples");
      Require(sizes[0] <= limits::kNodes, "it has over ", limits::kNodes, " samples");
      return array.Reshaped(Ints{sizes[0]} + sample);
    }
  }
  Require(Fits(sizes, shape), "its shape is ", sizes, ", but ", DescribeEnd(end), " is ", shape,
          "; save that shape, with one more leading axis for many samples");
  return array.Reshaped(Ints{1} + sizes);
}

// Floats may be rounded; an integer type has to hold every value exactly.
Tensor Converted(const Tensor& sample, const Node& end) {
  const DType dtype = TypeOf(end).dtype;
  Require(dtype != DType::kString, DescribeEnd(end),
          " holds strings, which liteconv does not read from NumPy files");
  if (sample.dtype() == dtype) return sample;
  const List<double> values = sample.values<double>();
  Tensor converted = Tensor::Of(dtype, sample.sizes(), values);
  Require(IsFloat(dtype) || converted.values<double>() == values, "it is ", sample.dtype(),
          ", with values that do not fit the type of ", DescribeEnd(end), ", which is ", dtype);
  return converted;
}

List<Tensor> Unstack(const Tensor& stack, const Node& end, bool finite_only) {
  List<Tensor> samples;
  const Ints& sizes = stack.sizes();
  for (int64_t index = 0; index < sizes[0]; ++index) {
    const Tensor row =
        stack.Sliced(Ints(sizes.size(), 0).With(0, index), sizes.With(0, 1), Ints(sizes.size(), 1));
    samples.push_back(Converted(row.Reshaped(sizes.Sub(1)), end));
    if (!finite_only || !IsFloat(samples.back().dtype())) continue;
    for (const float value : samples.back().values<float>()) {
      if (std::isfinite(value)) continue;
      Refuse("sample ", index, " holds ", std::isnan(value) ? "a NaN" : "an infinity",
             "; drop or repair that sample");
    }
  }
  return samples;
}

// Whether the size of a leading axis is also that of a later one, which a single row would not
// match.
bool RepeatsLeadingSize(const List<Node*>& interface, const List<NamedTensor>& arrays) {
  Dims leading;
  Dims later;
  for (const Node* end : interface) {
    const Dims& shape = TypeOf(*end).shape;
    const Ints& sizes = FindArray(arrays, *end, interface.size() == 1).tensor.sizes();
    for (int64_t axis = 0; axis < shape.size(); ++axis) {
      if (!shape[axis].is_static() && sizes[axis] > 1)
        (axis == 0 ? leading : later).push_back(shape[axis]);
    }
  }
  return leading.Any([&](Dim size) { return later.Contains(size); });
}

List<List<Tensor>> CutIntoSamples(const List<NamedTensor>& arrays, const List<Node*>& interface,
                                  bool finite_only) {
  List<NamedTensor> stacks;
  bool fit_whole = true;
  for (const Node* end : interface) {
    const NamedTensor& array = FindArray(arrays, *end, interface.size() == 1);
    stacks.push_back({array.name, InContext([&] { return DescribeArray(array.name); },
                                            [&] { return Stacked(array.tensor, *end); })});
    fit_whole = fit_whole && Fits(array.tensor.sizes(), TypeOf(*end).shape);
  }
  const auto count = [](const NamedTensor& stack) { return stack.tensor.sizes()[0]; };
  // Dynamic leading axes that differ in length, or whose size recurs, are no batch: the arrays are
  // one sample together.
  const bool is_one =
      fit_whole && !stacks.empty() &&
      (!stacks.Map(count).AllAre(count(stacks[0])) || RepeatsLeadingSize(interface, arrays));

  List<List<Tensor>> samples(is_one || stacks.empty() ? 1 : count(stacks[0]));
  for (int64_t i = 0; i < stacks.size(); ++i) {
    const NamedTensor& stack = stacks[i];
    const Tensor& whole = FindArray(arrays, *interface[i], interface.size() == 1).tensor;
    Require(is_one || count(stack) == samples.size(), DescribeArray(stack.name), " has ",
            count(stack), " samples, but ", DescribeArray(stacks[0].name), " has ", samples.size(),
            "; save as many of each");
    const List<Tensor> column =
        InContext([&] { return DescribeArray(stack.name); },
                  [&] {
                    return Unstack(is_one ? whole.Reshaped(Ints{1} + whole.sizes()) : stack.tensor,
                                   *interface[i], finite_only);
                  });
    for (int64_t index = 0; index < column.size(); ++index) samples[index].push_back(column[index]);
  }
  return samples;
}

}  // namespace

List<List<Tensor>> ToSamples(const List<NamedTensor>& arrays, const List<Node*>& interface,
                             bool finite_only) {
  return WithDefaultCode(Code::kBadSamples,
                         [&] { return CutIntoSamples(arrays, interface, finite_only); });
}

}  // namespace liteconv
