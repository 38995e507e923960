// The flags of TensorFlow's tflite_convert, so that an old script needs only a new command name.
#pragma once

#include <map>

#include "tools/cli/commands.h"

namespace liteconv::cli {

struct ForeignFlag {
  std::string name;
  bool takes_value = true;
  // Empty if it can be honoured.
  std::string why_not;
};

const List<ForeignFlag>& TfliteConvertFlags();

// The values by flag name. A switch that is on has an empty one.
using ForeignValues = std::map<std::string, std::string>;

// Turns them into ours.
absl::Status TranslateFlags(const ForeignValues& given, std::string& model, std::string& output,
                            ModelFlags& flags);

}  // namespace liteconv::cli
