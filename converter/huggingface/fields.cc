#include "converter/huggingface/fields.h"

#include <cfloat>

#include "converter/source/format.h"

namespace liteconv::huggingface {
namespace {

// Sums and products of a few such numbers cannot overflow.
constexpr uint64_t kLargestCount = uint64_t{1} << 40;

bool IsCount(const Json& value) {
  return value.is_number_unsigned() && value.get<uint64_t>() <= kLargestCount;
}
bool IsSize(const Json& value) {
  return IsCount(value) && value.get<int64_t>() > 0 && value.get<int64_t>() <= INT32_MAX;
}
bool IsPositive(const Json& value) {
  return value.is_number() && value.get<double>() >= FLT_MIN && value.get<double>() <= FLT_MAX;
}
bool IsFlag(const Json& value) { return value.is_boolean(); }
bool IsText(const Json& value) { return value.is_string(); }

}  // namespace

Fields Fields::Parse(std::string_view text) {
  RequireNoLfsPointer(text);
  RequireNoUtf16(text);
  try {
    auto root = std::make_shared<const Json>(Json::parse(text));
    Require(root->is_object(), Code::kDamagedFile, "it holds no JSON object");
    return {std::move(root), ""};
  } catch (const Json::exception& error) {
    // The message starts with the library's name for the error, and ends in the file's own bytes.
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find(' ') + 1);
    Refuse(Code::kDamagedFile,
           "it is not valid JSON: ", cause.substr(0, cause.find("; last read")));
  }
}

bool Fields::Has(const std::string& key) const {
  return object_->contains(key) && !object_->at(key).is_null();
}

const Json* Fields::Find(const std::string& key) {
  read_.insert(key);
  return Has(key) ? &object_->at(key) : nullptr;
}

void Fields::RefuseField(const std::string& key, std::string_view wanted) const {
  Require(Has(key), Code::kDamagedFile, Quote(path_ + key), " is missing");
  Refuse(Code::kDamagedFile, Quote(path_ + key), " has to be ", wanted);
}

template <typename T>
T Fields::Scalar(const std::string& key, const std::optional<T>& fallback,
                 bool (*fits)(const Json&), std::string_view wanted) {
  const Json* value = Find(key);
  if (value == nullptr && fallback) return *fallback;
  if (value == nullptr || !fits(*value)) RefuseField(key, wanted);
  return value->get<T>();
}

template <typename T>
List<T> Fields::Items(const std::string& key, bool (*fits)(const Json&), std::string_view wanted) {
  List<T> items;
  const Json* list = Find(key);
  if (list == nullptr) return items;
  // A value that is no list iterates over itself.
  for (const Json& item : *list) {
    if (list->is_object() || !fits(item)) RefuseField(key, wanted);
    items.push_back(item.get<T>());
  }
  return items;
}

int64_t Fields::Size(const std::string& key, std::optional<int64_t> fallback) {
  return Scalar(key, fallback, IsSize, "a whole number above 0 that fits 32 bits");
}

int64_t Fields::Count(const std::string& key, std::optional<int64_t> fallback) {
  return Scalar(key, fallback, IsCount, "a whole number that is not negative");
}

double Fields::Positive(const std::string& key, std::optional<double> fallback) {
  return Scalar(key, fallback, IsPositive, "a number above 0");
}

bool Fields::Flag(const std::string& key, bool fallback) {
  return Scalar<bool>(key, fallback, IsFlag, "true or false");
}

std::string Fields::Text(const std::string& key, const std::optional<std::string>& fallback) {
  return Scalar(key, fallback, IsText, "a string");
}

Ints Fields::Counts(const std::string& key) {
  return Items<int64_t>(key, IsCount, "whole numbers that are not negative");
}

List<double> Fields::Positives(const std::string& key) {
  return Items<double>(key, IsPositive, "numbers above 0");
}

List<std::string> Fields::Texts(const std::string& key) {
  return Items<std::string>(key, IsText, "strings");
}

Fields Fields::Object(const std::string& key) {
  const Json* value = Find(key);
  if (value == nullptr) return {Fields().object_, path_ + key + '.'};
  if (!value->is_object()) RefuseField(key, "an object");
  return {{object_, value}, path_ + key + '.'};
}

List<Fields> Fields::Objects(const std::string& key) {
  List<Fields> objects;
  const Json* list = Find(key);
  if (list == nullptr) return objects;
  for (const Json& item : *list) {
    if (!list->is_array() || !item.is_object()) RefuseField(key, "a list of objects");
    objects.push_back({{object_, &item}, path_ + key + '.'});
  }
  return objects;
}

void Fields::RequireAllRead(bool (*is_idle)(const std::string& key)) const {
  for (const auto& [key, value] : object_->items()) {
    const bool is_off = value.empty() || (value.is_boolean() && !value.get<bool>());
    if (is_off || read_.contains(key) || (is_idle != nullptr && is_idle(key))) continue;
    Refuse(Code::kUnsupportedNode, Quote(path_ + key),
           " may change the arithmetic, and liteconv does not honour it",
           Advice("remove it if it has no effect on this model"));
  }
}

}  // namespace liteconv::huggingface
