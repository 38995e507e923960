#include "ir/attrs.h"

#include <algorithm>
#include <bit>

#include "absl/hash/hash.h"
#include "ir/types/axes.h"

namespace liteconv {
namespace {

constexpr int64_t kMostElementsCompared = 256;

bool Equal(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.sizes() != b.sizes()) return false;
  if (a.count() > kMostElementsCompared) return a.IsSameView(b);
  return a.bytes().text() == b.bytes().text();
}
bool Equal(double a, double b) { return std::bit_cast<int64_t>(a) == std::bit_cast<int64_t>(b); }
template <typename T>
bool Equal(const T& a, const T& b) {
  return a == b;
}

size_t Mix(size_t hash, size_t more) { return (hash ^ more) * 0x9e3779b97f4a7c15 + (hash >> 29); }

size_t HashOf(const Tensor& tensor) {
  if (tensor.count() > kMostElementsCompared) return tensor.ViewHash();
  return std::hash<std::string_view>()(tensor.bytes().text());
}
size_t HashOf(const Type& type) { return type.rank(); }
size_t HashOf(Dim dim) { return absl::HashOf(dim); }
template <typename T>
size_t HashOf(const T& value) {
  return std::hash<T>()(value);
}
template <typename T>
size_t HashOf(const List<T>& list) {
  size_t hash = 0;
  for (const T& item : list) hash = Mix(hash, HashOf(item));
  return hash;
}

}  // namespace

Attrs::Attrs() = default;
Attrs::Attrs(std::initializer_list<Attr> attrs) : attrs_(attrs) {}
Attrs::Attrs(List<Attr> attrs) : attrs_(std::move(attrs)) {}
Attrs::Attrs(const Attrs&) = default;
Attrs::Attrs(Attrs&&) noexcept = default;
Attrs& Attrs::operator=(const Attrs&) = default;
Attrs& Attrs::operator=(Attrs&&) noexcept = default;
Attrs::~Attrs() = default;

const AttrValue& Attrs::Find(const AttrKey& key) const {
  for (const Attr& attr : attrs_) {
    if (attr.key == &key) return attr.value;
  }
  Refuse("attribute ", key.name, " is missing");
}

Attrs Attrs::With(const Attrs& changes) const {
  Attrs result = *this;
  for (const Attr& change : changes.attrs_) {
    result.attrs_.erase(std::remove_if(result.attrs_.begin(), result.attrs_.end(),
                                       [&](const Attr& attr) { return attr.key == change.key; }),
                        result.attrs_.end());
    result.attrs_.push_back(change);
  }
  return result;
}

Attrs Attrs::Permuted(const Ints& perm) const {
  const Ints destination = Inverse(perm);
  Attrs result = *this;
  for (auto& [key, value] : result.attrs_) {
    if (key->role == AxisRole::kNone) continue;
    if (auto* axis = std::get_if<int64_t>(&value)) *axis = destination[*axis];
    if (auto* dims = std::get_if<Dims>(&value)) *dims = dims->Pick(perm);
    if (auto* ints = std::get_if<Ints>(&value)) {
      *ints =
          key->role == AxisRole::kNamesAxes ? Sorted(destination.Pick(*ints)) : ints->Pick(perm);
    }
  }
  return result;
}

Attrs Attrs::Substitute(const std::function<Dim(Dim)>& value_of) const {
  Attrs result = *this;
  const auto substitute = [&](Dims& dims) {
    for (Dim& dim : dims) dim = dim.Substitute(value_of);
  };
  for (Attr& attr : result.attrs_) {
    if (auto* dims = std::get_if<Dims>(&attr.value)) substitute(*dims);
    if (auto* types = std::get_if<Types>(&attr.value)) {
      for (Type& type : *types) substitute(type.shape);
    }
  }
  return result;
}

bool Attrs::is_static() const {
  return attrs_.All([](const Attr& attr) {
    const auto* dims = std::get_if<Dims>(&attr.value);
    return dims == nullptr || IsStatic(*dims);
  });
}

List<Subgraph> Attrs::subgraphs() const {
  List<Subgraph> found;
  for (const Attr& attr : attrs_) {
    if (const auto* subgraph = std::get_if<Subgraph>(&attr.value)) found.push_back(*subgraph);
  }
  return found;
}

bool operator==(const Attrs& a, const Attrs& b) {
  return a.attrs_.size() == b.attrs_.size() && a.attrs_.All([&](const Attr& attr) {
    const AttrValue& other = b.Find(*attr.key);
    return std::visit([&]<typename T>(const T& value) { return Equal(value, std::get<T>(other)); },
                      attr.value);
  });
}

size_t Attrs::Hash() const {
  size_t hash = 0;
  for (const Attr& attr : attrs_) {
    hash += Mix(std::visit([](const auto& value) { return HashOf(value); }, attr.value),
                std::hash<const void*>()(attr.key));
  }
  return hash;
}

}  // namespace liteconv
