#include "converter/huggingface/rotary.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ir/types/axes.h"

namespace liteconv::huggingface {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;

// The scalings slow down some frequencies, by up to `factor`.
double Slowed(double frequency, double factor, double share) {
  share = std::clamp(share, 0.0, 1.0);
  return frequency * (1 - share) + frequency / factor * share;
}

// By how often each pair turns in the original context.
void ScaleAsLlama3(Fields& parameters, double original, List<double>& frequencies) {
  const double factor = parameters.Positive("factor");
  const double few_turns = parameters.Positive("low_freq_factor");
  const double many_turns = parameters.Positive("high_freq_factor");
  if (many_turns <= few_turns) parameters.RefuseField("high_freq_factor", "above low_freq_factor");
  for (double& frequency : frequencies) {
    const double turns = original * frequency / kTurn;
    frequency = Slowed(frequency, factor, (many_turns - turns) / (many_turns - few_turns));
  }
}

// By a ramp over the pairs. Returns the amplitude.
double ScaleAsYarn(Fields& parameters, double base, double original, double factor,
                   List<double>& frequencies) {
  const auto pairs = static_cast<double>(frequencies.size());
  const auto pair_with = [&](double turns) {
    return pairs * std::log(original / (turns * kTurn)) / std::log(base);
  };
  double first = pair_with(parameters.Positive("beta_fast", 32));
  double last = pair_with(parameters.Positive("beta_slow", 1));
  if (parameters.Flag("truncate", true)) {
    first = std::floor(first);
    last = std::ceil(last);
  }
  first = std::max(first, 0.0);
  last = std::min(last, 2 * pairs - 1);
  if (first == last) last += 0.001;
  for (int64_t i = 0; i < frequencies.size(); ++i) {
    frequencies[i] =
        Slowed(frequencies[i], factor, (static_cast<double>(i) - first) / (last - first));
  }
  const auto growth = [&](double weight) {
    return 1 + 0.1 * weight * std::log(std::max(factor, 1.0));
  };
  const double amplitude =
      parameters.Has("mscale") && parameters.Has("mscale_all_dim")
          ? growth(parameters.Positive("mscale")) / growth(parameters.Positive("mscale_all_dim"))
          : growth(1);
  return parameters.Positive("attention_factor", amplitude);
}

// By a factor for each pair: those for a context within the original one. Returns the amplitude.
double ScaleAsLongRope(Fields& parameters, double original, double factor,
                       List<double>& frequencies) {
  const List<double> factors = parameters.Positives("short_factor");
  parameters.Find("long_factor");
  if (factors.size() != frequencies.size()) {
    parameters.RefuseField("short_factor", Cat(frequencies.size(), " numbers"));
  }
  for (int64_t i = 0; i < factors.size(); ++i) frequencies[i] /= factors[i];
  return parameters.Positive(
      "attention_factor", factor <= 1 ? 1 : std::sqrt(1 + std::log(factor) / std::log(original)));
}

}  // namespace

Rotary ReadRotary(Fields parameters, const RotaryDefaults& defaults) {
  std::string kind = parameters.Text("rope_type", parameters.Text("type", "default"));
  if (defaults.renames_yarn && (kind == "su" || kind == "yarn")) kind = "longrope";
  const double base = parameters.Positive("rope_theta", defaults.base);
  const double share = parameters.Positive("partial_rotary_factor", defaults.share);
  const auto rotated =
      static_cast<int64_t>(static_cast<double>(defaults.head_size) * std::min(share, 2.0));
  Require(rotated > 0 && rotated % 2 == 0 && rotated <= defaults.head_size && base > 1,
          Code::kDamagedFile, "a rotary code with base ", base, " cannot turn ", rotated, " of ",
          defaults.head_size, " elements in pairs");
  List<double> frequencies = Range(rotated / 2).Map([&](int64_t pair) {
    return std::pow(base, -2.0 * static_cast<double>(pair) / static_cast<double>(rotated));
  });
  const int64_t positions = defaults.original_positions.value_or(
      parameters.Size("original_max_position_embeddings", defaults.most_positions));
  const auto original = static_cast<double>(positions);
  const auto factor = [&] {
    return parameters.Positive("factor", static_cast<double>(defaults.most_positions) / original);
  };

  Rotary rotary;
  if (kind == "linear") {
    for (double& frequency : frequencies) frequency /= parameters.Positive("factor");
  } else if (kind == "dynamic") {
    parameters.Positive("factor");
    rotary.longest_context = defaults.most_positions;
  } else if (kind == "llama3") {
    ScaleAsLlama3(parameters, original, frequencies);
  } else if (kind == "yarn") {
    rotary.amplitude = ScaleAsYarn(parameters, base, original, factor(), frequencies);
  } else if (kind == "longrope") {
    rotary.amplitude = ScaleAsLongRope(parameters, original, factor(), frequencies);
    rotary.longest_context = positions;
  } else {
    Require(kind == "default", Code::kUnsupportedNode, "the rope_type ", Quote(kind),
            " is none of default, linear, dynamic, llama3, yarn and longrope");
  }
  parameters.RequireAllRead();
  for (const double frequency : frequencies) {
    Require(frequency <= kTurn && std::isfinite(rotary.amplitude), Code::kDamagedFile,
            "the rotary code's factors are out of range");
    rotary.frequencies.push_back(static_cast<float>(frequency));
  }
  return rotary;
}

}  // namespace liteconv::huggingface
