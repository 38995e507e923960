// Variables are frozen, so a model that changes one cannot be converted.
#pragma once

#include "converter/source/import_failures.h"
#include "converter/tensorflow/graph/source_model.h"

namespace liteconv::tensorflow {

// The element type and shape of each input. One that could not be imported has none.
using InputTypes = List<std::pair<Endpoint, std::optional<Type>>>;

// Reports what may change a variable while TensorFlow computes `outputs`. A branch that a constant
// condition rules out may do as it likes.
void RejectAssignments(SourceModel& model, const List<Endpoint>& outputs, const InputTypes& inputs,
                       ImportFailures& failures);

// Gives variables the values that the SavedModel's main op assigns to them as the model loads.
void RunMainOp(SourceModel& model, const proto::MetaGraphDef& meta_graph);

}  // namespace liteconv::tensorflow
