#pragma once

#include <list>
#include <string>
#include <string_view>
#include <unordered_map>

namespace tw::gpu {

/// A map from strings that forgets its least recently used entry when full.
template <class Value>
class LruMap {
 public:
  explicit LruMap(size_t capacity) : capacity_(capacity) {}

  /// Null if there is none.
  Value* find(std::string_view key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return &entries_.front().second;
  }

  /// Inserts a default value if there is none.
  Value& operator[](std::string_view key) {
    if (Value* found = find(key)) return *found;
    if (is_full()) {
      index_.erase(entries_.back().first);
      entries_.pop_back();
    }
    entries_.emplace_front(key, Value{});
    index_.emplace(entries_.front().first, entries_.begin());
    return entries_.front().second;
  }

  void clear() {
    index_.clear();
    entries_.clear();
  }

  bool is_full() const { return entries_.size() == capacity_; }
  size_t size() const { return entries_.size(); }
  /// Most recently used first.
  const auto& entries() const { return entries_; }

 private:
  using Entries = std::list<std::pair<std::string, Value>>;
  size_t capacity_;
  Entries entries_;
  std::unordered_map<std::string_view, typename Entries::iterator> index_;
};

}  // namespace tw::gpu
