// The supported ops: one row each, in one file per family.
#pragma once

#include "converter/source/op_table.h"
#include "converter/tensorflow/ops/operation.h"

namespace liteconv::tensorflow {

// For a random op whose seed is a constant or an input.
inline constexpr std::string_view kSeedAdvice =
    "the runtime cannot draw TensorFlow's numbers for a given seed, so use tf.random.normal and "
    "its "
    "kin, or a keras.random.SeedGenerator; if this is dropout, export the model with "
    "training=False";

struct OpTraits {
  // The names of the output arguments, for an op that has several.
  List<std::string_view> outputs;
  // How many of its first operands are variables that it changes. It yields their new values.
  int64_t assigned = 0;
};

using OpRow = TranslationRow<Results(Operation&), OpTraits>;
using Translation = OpRow::Translation;

List<OpRow> ValueOps();
List<OpRow> MathOps();
List<OpRow> LayerOps();
List<OpRow> ResampleOps();
List<OpRow> ShapeOps();
List<OpRow> IndexingOps();
List<OpRow> ContractionOps();
List<OpRow> QuantizationOps();
List<OpRow> ControlFlowOps();
List<OpRow> ListOps();
List<OpRow> ScatterOps();
List<OpRow> VisionOps();
List<OpRow> SignalOps();
List<OpRow> BitOps();
List<OpRow> ModuleOps();
List<OpRow> VariableOps();
List<OpRow> TableOps();
List<OpRow> RandomOps();
List<OpRow> ImageOps();
List<OpRow> AudioOps();
List<OpRow> SparseOps();
List<OpRow> RaggedOps();
List<OpRow> SetOps();
List<OpRow> CudnnOps();
List<OpRow> MatrixOps();
List<OpRow> GradientOps();

const TranslationTable<OpRow>& OpTable();

}  // namespace liteconv::tensorflow
