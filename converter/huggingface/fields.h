// Reading the JSON files of a model's folder, with messages that name the field at fault.
#pragma once

#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>

#include "ir/base/list.h"

namespace liteconv::huggingface {

using Json = nlohmann::json;

// One JSON object. A field that is null counts as absent, and one without a fallback is required.
class Fields {
 public:
  static Fields Parse(std::string_view text);
  // An object without fields.
  Fields() : Fields(Parse("{}")) {}

  const Json& json() const { return *object_; }
  bool Has(const std::string& key) const;
  // Null if it is absent. From now on the field counts as read.
  const Json* Find(const std::string& key);

  // At least 1.
  int64_t Size(const std::string& key, std::optional<int64_t> fallback = {});
  // At least 0.
  int64_t Count(const std::string& key, std::optional<int64_t> fallback = {});
  // Finite and above 0.
  double Positive(const std::string& key, std::optional<double> fallback = {});
  bool Flag(const std::string& key, bool fallback = false);
  std::string Text(const std::string& key, const std::optional<std::string>& fallback = {});
  // These are empty if the field is absent. One number stands for a list of it.
  Ints Counts(const std::string& key);
  List<double> Positives(const std::string& key);
  List<std::string> Texts(const std::string& key);
  Fields Object(const std::string& key);
  List<Fields> Objects(const std::string& key);

  // Refuses a field that nothing has read, unless it is null, false or empty, or `is_idle`.
  void RequireAllRead(bool (*is_idle)(const std::string& key) = nullptr) const;
  [[noreturn]] void RefuseField(const std::string& key, std::string_view wanted) const;

 private:
  Fields(std::shared_ptr<const Json> object, std::string path)
      : object_(std::move(object)), path_(std::move(path)) {}

  template <typename T>
  T Scalar(const std::string& key, const std::optional<T>& fallback, bool (*fits)(const Json&),
           std::string_view wanted);
  template <typename T>
  List<T> Items(const std::string& key, bool (*fits)(const Json&), std::string_view wanted);

  // It keeps the whole document alive.
  std::shared_ptr<const Json> object_;
  // The keys that lead here, each with a dot.
  std::string path_;
  std::set<std::string> read_;
};

}  // namespace liteconv::huggingface
