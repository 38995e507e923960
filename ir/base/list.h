// A vector with signed, checked indices. Axes and counts come from untrusted files, so an index
// that no one validated must end as a refusal and not as a stray read.
#pragma once

#include <concepts>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>
#include <vector>

#include "ir/base/refusal.h"

namespace liteconv {

[[noreturn]] void RefuseIndex(int64_t index, int64_t size);

// True for the items of the lists in the library's options and results. No file decides an index
// into those, and programs may pass them to code that fills a vector.
template <typename T>
inline constexpr bool kIsOptionItem = std::same_as<T, std::string>;

template <typename T>
class List {
  using Items = std::vector<T>;

 public:
  using value_type = T;
  using iterator = typename Items::iterator;
  using const_iterator = typename Items::const_iterator;

  List() = default;
  List(std::initializer_list<T> items) : items_(items) {}
  explicit List(size_t count) : items_(count) {}
  List(size_t count, const T& item) : items_(count, item) {}
  template <std::input_iterator Iterator>
  List(Iterator begin, Iterator end) : items_(begin, end) {}

  template <typename Range>
  static List From(const Range& range) {
    return List(range.begin(), range.end());
  }

  // An interface that takes a vector gets a copy, and so cannot reach a list's own items unchecked.
  // NOLINTBEGIN(google-explicit-constructor)
  operator Items() const { return items_; }
  // As a plain function, this would make assigning to a vector ambiguous, and g++ would choose it
  // for a constant list too.
  template <std::same_as<Items> Vector>
    requires kIsOptionItem<T>
  operator Vector&() & {
    return items_;
  }
  // NOLINTEND(google-explicit-constructor)

  int64_t size() const { return static_cast<int64_t>(items_.size()); }
  bool empty() const { return items_.empty(); }

  decltype(auto) operator[](int64_t index) { return items_[Checked(index)]; }
  decltype(auto) operator[](int64_t index) const { return items_[Checked(index)]; }
  decltype(auto) at(int64_t index) { return (*this)[index]; }
  decltype(auto) at(int64_t index) const { return (*this)[index]; }
  decltype(auto) front() { return (*this)[0]; }
  decltype(auto) front() const { return (*this)[0]; }
  decltype(auto) back() { return (*this)[size() - 1]; }
  decltype(auto) back() const { return (*this)[size() - 1]; }
  T* data() { return items_.data(); }
  const T* data() const { return items_.data(); }

  iterator begin() { return items_.begin(); }
  iterator end() { return items_.end(); }
  const_iterator begin() const { return items_.begin(); }
  const_iterator end() const { return items_.end(); }
  const_iterator cbegin() const { return begin(); }
  const_iterator cend() const { return end(); }
  auto rbegin() { return items_.rbegin(); }
  auto rend() { return items_.rend(); }
  auto rbegin() const { return items_.rbegin(); }
  auto rend() const { return items_.rend(); }

  void push_back(const T& item) { items_.push_back(item); }
  void push_back(T&& item) { items_.push_back(std::move(item)); }
  template <typename... Arguments>
  decltype(auto) emplace_back(Arguments&&... arguments) {
    return items_.emplace_back(std::forward<Arguments>(arguments)...);
  }
  void pop_back() {
    Checked(size() - 1);
    items_.pop_back();
  }
  iterator insert(const_iterator place, T item) { return items_.insert(place, std::move(item)); }
  iterator insert(const_iterator place, std::initializer_list<T> items) {
    return items_.insert(place, items);
  }
  template <typename First, typename Second>
  iterator insert(const_iterator place, First first, Second second) {
    return items_.insert(place, first, second);
  }
  iterator erase(const_iterator item) { return items_.erase(item); }
  iterator erase(const_iterator begin, const_iterator end) { return items_.erase(begin, end); }
  void assign(std::initializer_list<T> items) { items_ = items; }
  void assign(size_t count, const T& item) { items_.assign(count, item); }
  template <std::input_iterator Iterator>
  void assign(Iterator begin, Iterator end) {
    items_.assign(begin, end);
  }
  void resize(size_t count) { items_.resize(count); }
  void resize(size_t count, const T& item) { items_.resize(count, item); }
  void reserve(size_t count) { items_.reserve(count); }
  void clear() { items_.clear(); }
  void swap(List& other) noexcept { items_.swap(other.items_); }

  // -1 if absent.
  int64_t IndexOf(const T& item) const {
    for (int64_t i = 0; i < size(); ++i) {
      if ((*this)[i] == item) return i;
    }
    return -1;
  }
  bool Contains(const T& item) const { return IndexOf(item) >= 0; }
  bool AllAre(const T& item) const {
    return All([&](const T& each) { return each == item; });
  }

  template <typename Predicate>
  bool All(const Predicate& holds) const {
    for (const T& item : *this) {
      if (!holds(item)) return false;
    }
    return true;
  }
  template <typename Predicate>
  bool Any(const Predicate& holds) const {
    return !All([&](const T& item) { return !holds(item); });
  }
  template <typename Predicate>
  List Filter(const Predicate& holds) const {
    List kept;
    for (const T& item : *this) {
      if (holds(item)) kept.push_back(item);
    }
    return kept;
  }
  template <typename Function>
  auto Map(const Function& function) const {
    List<std::decay_t<std::invoke_result_t<Function, const T&>>> mapped;
    mapped.reserve(size());
    for (const T& item : *this) mapped.push_back(function(item));
    return mapped;
  }

  // The items at `indices`, in that order: with a permutation, the transposed list.
  List Pick(const List<int64_t>& indices) const {
    return indices.Map([&](int64_t index) -> T { return (*this)[index]; });
  }
  // The items in [begin, end).
  List Sub(int64_t begin, int64_t end) const {
    if (begin < 0 || begin > end || end > size()) RefuseIndex(begin < 0 ? begin : end, size());
    return List(this->begin() + begin, this->begin() + end);
  }
  List Sub(int64_t begin) const { return Sub(begin, size()); }
  List With(int64_t index, const T& item) const {
    List changed = *this;
    changed[index] = item;
    return changed;
  }
  List Inserting(int64_t index, const T& item) const {
    return Sub(0, index) + List{item} + Sub(index);
  }
  List Removing(int64_t index) const { return Sub(0, index) + Sub(index + 1); }

  List& operator+=(const List& back) {
    insert(end(), back.begin(), back.end());
    return *this;
  }
  friend List operator+(List front, const List& back) {
    front += back;
    return front;
  }

  friend bool operator==(const List& a, const List& b) { return a.items_ == b.items_; }
  friend bool operator==(const List& a, const std::same_as<Items> auto& b) { return a.items_ == b; }
  friend auto operator<=>(const List& a, const std::same_as<List> auto& b) {
    return a.items_ <=> b.items_;
  }
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const List& list) {
    return Hash::combine(std::move(hash), list.items_);
  }

 private:
  size_t Checked(int64_t index) const {
    if (index < 0 || index >= size()) RefuseIndex(index, size());
    return static_cast<size_t>(index);
  }

  Items items_;
};

template <typename T>
std::string ToString(const List<T>& list) {
  return Cat('[', Join(list, ","), ']');
}

using Ints = List<int64_t>;

}  // namespace liteconv
