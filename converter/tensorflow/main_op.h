// What a model does as it loads: it fills its tables, and may assign to variables.
#pragma once

#include "converter/tensorflow/graph/source_model.h"

namespace liteconv::tensorflow {

// A GraphDef has an empty `meta_graph`.
void RunMainOp(SourceModel& model, const proto::MetaGraphDef& meta_graph);

// A GraphDef has no checkpoint. This gives its `variable` the constant that nodes other than
// `excluded` assign to it, if they agree.
void RunInitializer(SourceModel& model, Site variable, const List<Site>& excluded);

}  // namespace liteconv::tensorflow
