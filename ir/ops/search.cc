#include "ir/ops/search.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "ir/base/limits.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/leaves.h"
#include "ir/ops/reduction.h"
#include "ir/ops/sizes.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

Tensor TrueCoordinates(const Tensor& mask) {
  Ints tuples;
  Ints index(mask.rank(), 0);
  int64_t count = 0;
  for (const int64_t element : mask.values<int64_t>()) {
    if (element != 0) {
      tuples.insert(tuples.end(), index.begin(), index.end());
      ++count;
    }
    NextIndex(index, mask.sizes());
  }
  return Tensor::Of(DType::kI64, {count, mask.rank()}, tuples);
}

template <typename Wide>
List<Tensor> Distinct(const Tensor& x) {
  // With NaN first, which keeps the order strict.
  const auto before = [](Wide a, Wide b) { return a < b || (std::isnan(a) && !std::isnan(b)); };
  std::map<Wide, int64_t, decltype(before)> seen;
  List<Wide> distinct;
  const Ints places = x.values<Wide>().Map([&](Wide element) {
    const auto [entry, is_new] = seen.try_emplace(element, distinct.size());
    if (is_new) distinct.push_back(element);
    return entry->second;
  });
  return {Tensor::Of(x.dtype(), {distinct.size()}, distinct), Tensor::Vector(DType::kI32, places)};
}

List<Tensor> DistinctElements(const Tensor& x) {
  return IsFloat(x.dtype()) ? Distinct<double>(x) : Distinct<int64_t>(x);
}

// In float, like the kernel, since the result is held against a threshold.
float Overlap(const List<float>& corners, int64_t a, int64_t b) {
  float area_a = 1;
  float area_b = 1;
  float shared = 1;
  for (const int64_t axis : {0, 1}) {
    const auto [low_a, high_a] = std::minmax(corners[4 * a + axis], corners[4 * a + axis + 2]);
    const auto [low_b, high_b] = std::minmax(corners[4 * b + axis], corners[4 * b + axis + 2]);
    area_a *= high_a - low_a;
    area_b *= high_b - low_b;
    shared *= std::max(std::min(high_a, high_b) - std::max(low_a, low_b), 0.0F);
  }
  return shared > 0 ? shared / (area_a + area_b - shared) : 0;
}

List<Tensor> Suppress(const TensorArgs& args) {
  const List<float> corners = args[0].values<float>();
  const List<float> scores = args[1].values<float>();
  const float overlap = args[2].values<float>()[0];
  const float least = args[3].values<float>()[0];
  Ints order = Range(scores.size()).Filter([&](int64_t i) { return scores[i] > least; });
  std::stable_sort(order.begin(), order.end(),
                   [&](int64_t a, int64_t b) { return scores[a] > scores[b]; });
  Ints kept;
  for (const int64_t box : order) {
    if (kept.size() == args.sizes[0]) break;
    if (kept.Any([&](int64_t other) { return Overlap(corners, box, other) >= overlap; })) continue;
    kept.push_back(box);
  }
  return {Tensor::Vector(DType::kI32, kept + Ints(args.sizes[0] - kept.size(), 0)),
          Tensor::Of(DType::kI32, {}, Ints{kept.size()})};
}

List<Tensor> FindStrings(const TensorArgs& args) {
  const Ints keys = args[1].values<int64_t>();
  std::map<int64_t, int64_t> positions;
  for (int64_t i = 0; i < keys.size(); ++i) positions.emplace(keys[i], i);
  return {Tensor::Of(DType::kI64, args.sizes, args[0].values<int64_t>().Map([&](int64_t key) {
    return positions.contains(key) ? positions[key] : keys.size();
  }))};
}

bool IsSmallConstant(Value x) {
  return x.constant() != nullptr && x.constant()->count() <= limits::kFoldedElements;
}

}  // namespace

namespace ops {

const Op kWhere({
    .name = "where",
    .keys = {&kTypes},
    .traits = kSizedByValues,
    .infer = [](const TypeArgs& args) -> Types {
      Require(args[0].dtype == DType::kBool && args[0].rank() > 0,
              "it takes bools along at least one axis");
      return {{DType::kI64, {args[kTypes][0].shape[0], args[0].rank()}}};
    },
    .evaluate = [](const TensorArgs& args) -> List<Tensor> { return {TrueCoordinates(args[0])}; },
});

const Op kUnique({
    .name = "unique",
    .keys = {&kTypes},
    .traits = kSizedByValues,
    .infer = [](const TypeArgs& args) -> Types {
      Require(args[0].rank() == 1, "it takes a vector");
      // Other floats would be computed in f32, where elements that differ may become equal.
      Require(IsInteger(args[0].dtype) || args[0].dtype == DType::kF32,
              "distinct elements can be found among integers and f32, not ", args[0].dtype);
      return {{args[0].dtype, {args[kTypes][0].shape[0]}}, {DType::kI32, args[0].shape}};
    },
    .evaluate = [](const TensorArgs& args) { return DistinctElements(args[0]); },
});

const Op kDynamicTopK({
    .name = "dynamic_top_k",
    .keys = {&kShape},
    .infer = [](const TypeArgs& args) -> Types {
      const Dims shape = args[0].shape.With(args[0].rank() - 1, args[kShape].back());
      return {{args[0].dtype, shape}, {DType::kI32, shape}};
    },
    .evaluate =
        [](const TensorArgs& args) {
          return kTopK.Evaluate(args.operands, {kCount(args.sizes.back())});
        },
});

const Op kNonMaxSuppression({
    .name = "non_max_suppression",
    .operands = 4,
    .keys = {&kShape},
    .infer = [](const TypeArgs& args) -> Types {
      const Type scalar = {DType::kF32, {}};
      Require(args[1].dtype == DType::kF32 && args[1].rank() == 1 &&
                  AreCompatible(args[0], {DType::kF32, {args[1].shape[0], 4}}) &&
                  args[2] == scalar && args[3] == scalar,
              "it takes f32 boxes of four coordinates, a score for each and two thresholds");
      Require(args[kShape].size() == 1 && IsLess(args[kShape][0], 0) != true, "it cannot keep ",
              args[kShape], " boxes");
      return {{DType::kI32, args[kShape]}, {DType::kI32, {}}};
    },
    .evaluate = Suppress,
});

const Op kFindString({
    .name = "find_string",
    .operands = 2,
    .infer = [](const TypeArgs& args) -> Types {
      Require(
          args[0].dtype == DType::kString && args[1].dtype == DType::kString && args[1].rank() == 1,
          "it takes strings, and a vector of strings");
      return {{DType::kI64, args[0].shape}};
    },
    .evaluate = FindStrings,
});

}  // namespace ops

Value Where(Value x) {
  if (x.dtype() != DType::kBool) x = NotEqual(x, Scalar(x, 0));
  if (IsSmallConstant(x)) return Constant(x.graph(), TrueCoordinates(*x.constant()));
  const Dim count = x.graph().NewSize();
  return BuildSized(ops::kWhere, {x}, {}, {{DType::kI64, {count, x.rank()}}}, {count})[0];
}

Values Unique(Value vector) {
  Graph& graph = vector.graph();
  if (IsSmallConstant(vector) && vector.rank() == 1) {
    return DistinctElements(*vector.constant()).Map([&](const Tensor& tensor) {
      return Constant(graph, tensor);
    });
  }
  const DType dtype = vector.dtype();
  const Value x = Holds(DType::kI32, dtype) ? Cast(vector, DType::kI32) : vector;
  const Dim count = graph.NewSize();
  const Values results =
      BuildSized(ops::kUnique, {x}, {}, {{x.dtype(), {count}}, {DType::kI32, x.shape()}}, {count});
  return {Cast(results[0], dtype), results[1]};
}

Value Mirrored(Value x) {
  if (IsFloat(x.dtype())) return -x;
  if (x.dtype() == DType::kBool) return Not(x);
  return (Lowest(x.dtype()) < 0 ? -1 : Highest(x.dtype())) - x;
}

Values Extremes(Value x, Dim count, bool largest) {
  if (!largest) x = Mirrored(x);
  const Values top = count.is_static() ? TopK(x, count.size())
                                       : BuildAll(x.graph(), ops::kDynamicTopK, {x},
                                                  {kShape(x.shape().With(x.rank() - 1, count))});
  return {largest ? top[0] : Mirrored(top[0]), top[1]};
}

}  // namespace liteconv
