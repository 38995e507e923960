#include "converter/quantize/output_parts.h"

#include <algorithm>
#include <cmath>

#include "ir/ops/indexing.h"
#include "ir/types/axes.h"
#include "passes/quantize/disparity.h"

namespace liteconv {
namespace {

Ints NarrowChannelsAlong(const List<Tensor>& runs, int64_t axis) {
  // Among fewer elements a channel may be small by chance, and a longer axis is time or space.
  constexpr int64_t kFewestPerChannel = 8;
  constexpr int64_t kMostChannels = 2048;
  const int64_t channels = runs[0].sizes()[axis];
  const auto fits = [&](const Tensor& run) { return run.sizes()[axis] == channels; };
  if (channels < 2 || channels > kMostChannels || !runs.All(fits)) return {};
  List<float> peaks(channels);
  Ints nonzero(channels);
  int64_t per_channel = 0;
  bool are_probabilities = true;
  for (const Tensor& run : runs) {
    const List<float> values = run.values<float>();
    const int64_t inner = ElementCount(run.sizes().Sub(axis + 1));
    per_channel += values.size() / channels;
    for (int64_t i = 0; i < values.size(); ++i) {
      if (!std::isfinite(values[i]) || values[i] == 0) continue;
      const int64_t c = i / inner % channels;
      peaks[c] = std::max(peaks[c], std::abs(values[i]));
      ++nonzero[c];
      are_probabilities = are_probabilities && values[i] > 0 && values[i] <= 1;
    }
  }
  // A class that no sample has is no part of its own, nor is a feature that a ReLU mostly cuts off.
  if (are_probabilities || per_channel < kFewestPerChannel) return {};
  const Ints narrow = NarrowChannels(peaks);
  return narrow.Any([&](int64_t c) { return 2 * nonzero[c] > per_channel; }) ? narrow : Ints();
}

}  // namespace

Tensor OutputPart::Of(const Tensor& output) const {
  return channels.empty() ? output : Take(output, axis, channels);
}

std::string OutputPart::Label() const {
  constexpr int64_t kMostListed = 4;
  if (channels.empty()) return "";
  List<std::string> runs;
  for (int64_t first = 0, last = 0; first < channels.size(); first = ++last) {
    while (last + 1 < channels.size() && channels[last + 1] == channels[last] + 1) ++last;
    runs.push_back(Cat(channels[first], last > first ? Cat(" to ", channels[last]) : ""));
  }
  if (runs.size() > kMostListed) runs = runs.Sub(0, kMostListed) + List<std::string>{"..."};
  return Cat(channels.size() > 1 ? " (channels " : " (channel ", Join(runs, ", "), " of axis ",
             axis, ')');
}

List<OutputPart> PartsOf(const List<Tensor>& runs) {
  const int64_t rank = runs[0].rank();
  if (!IsFloat(runs[0].dtype()) || rank == 0) return {{}};
  // Channels come last, or right after the batch.
  for (const int64_t axis : {rank - 1, std::min<int64_t>(1, rank - 1)}) {
    const Ints narrow = NarrowChannelsAlong(runs, axis);
    if (!narrow.empty()) return {{axis, OtherAxes(narrow, runs[0].sizes()[axis])}, {axis, narrow}};
  }
  return {{}};
}

}  // namespace liteconv
