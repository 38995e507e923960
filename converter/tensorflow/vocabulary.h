// A text file that fills a table: one key and one value from each line.
#pragma once

#include "converter/tensorflow/proto/values.h"

namespace liteconv::tensorflow {

// The keys and the values, as `initializer` picks them and in the types of `table`.
List<Tensor> ReadVocabulary(std::string_view text, const proto::NodeDef& initializer,
                            const proto::NodeDef& table);

}  // namespace liteconv::tensorflow
