// Every version of every StableHLO op that liteconv reads, and the instruction that it becomes.
#pragma once

#include <string_view>

#include "ir/base/list.h"

namespace liteconv::xla::stablehlo {

// An attribute that an op's definition names.
struct Property {
  // NOLINTNEXTLINE(google-explicit-constructor): most attributes keep their name.
  Property(const char* name) : name(name), attribute(name) {}
  Property(std::string_view name, std::string_view attribute) : name(name), attribute(attribute) {}

  std::string_view name;
  // What the instruction calls it. Empty if its translation has no use for it.
  std::string_view attribute;
};

struct OpVersion {
  std::string_view name;
  int version;
  std::string_view opcode;
  // A file holds these without their names, in alphabetical order.
  List<Property> properties = {};
  // The attributes that the op computes, and takes as its last operands.
  List<std::string_view> computed = {};
};

// By name, and then by version.
const List<OpVersion>& OpVersions();

// For a name in a file, such as "gather_v2". Null if it is unknown.
const OpVersion* FindOpVersion(std::string_view stored_name);
// What a message calls an op that FindOpVersion() does not know.
std::string DescribeUnknownOp(std::string_view stored_name);

}  // namespace liteconv::xla::stablehlo
