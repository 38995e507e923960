#include "converter/check/baseline.h"

#include <algorithm>

#include "absl/strings/str_format.h"

namespace liteconv {
namespace {

using Ports = List<tflite::TensorSummary>;

// By position, since callers may address tensors by index.
List<std::string> PortChanges(const std::string& role, const Ports& old, const Ports& now) {
  List<std::string> changes;
  for (int64_t i = 0; i < std::max(old.size(), now.size()); ++i) {
    const std::string before = i < old.size() ? DescribePort(old[i]) : "absent";
    const std::string after = i < now.size() ? DescribePort(now[i]) : "absent";
    if (before != after) changes.push_back(Cat(role, ' ', i, " was ", before, " and is ", after));
  }
  return changes;
}

List<std::string> KeysOf(const tflite::FileSummary& file) {
  return file.signatures.Map([](const auto& signature) { return signature.key; });
}

}  // namespace

std::string DescribePort(const tflite::TensorSummary& port) {
  return Cat(Quote(port.name), ' ', TypeText(port),
             port.scale ? Cat(" (scale ", *port.scale, ", zero point ", port.zero_point, ')') : "");
}

List<std::string> InterfaceChanges(const tflite::FileSummary& old, const tflite::FileSummary& now) {
  List<std::string> changes;
  for (const tflite::SignatureSummary& before : old.signatures) {
    const std::string name = "signature " + Quote(before.key);
    const int64_t index = KeysOf(now).IndexOf(before.key);
    if (index < 0) {
      changes.push_back(name + " is gone");
      continue;
    }
    const tflite::SignatureSummary& after = now.signatures[index];
    const std::string scope = old.signatures.size() > 1 ? Cat("in ", name, ", ") : "";
    changes = changes + PortChanges(scope + "input", before.inputs, after.inputs) +
              PortChanges(scope + "output", before.outputs, after.outputs);
  }
  for (const std::string& key : KeysOf(now)) {
    if (!KeysOf(old).Contains(key)) changes.push_back(Cat("signature ", Quote(key), " is new"));
  }
  return changes;
}

std::string CostChanges(const tflite::FileSummary& old, const tflite::FileSummary& now) {
  std::map<std::string, std::pair<int64_t, int64_t>> counts;
  for (const auto& [op, count] : old.ops) counts[op].first = count;
  for (const auto& [op, count] : now.ops) counts[op].second = count;
  const double growth = static_cast<double>(now.bytes) / static_cast<double>(old.bytes) - 1;
  std::string text =
      absl::StrFormat("size %d -> %d bytes (%+.1f%%)", old.bytes, now.bytes, 100 * growth);
  for (const auto& [op, count] : counts) {
    if (count.first != count.second) text += Cat(", ", op, ' ', count.first, " -> ", count.second);
  }
  return old.ops == now.ops ? text + ", the same ops" : text;
}

}  // namespace liteconv
