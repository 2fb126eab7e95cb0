#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "core/error.h"

namespace tw {

inline constexpr int kMaxRank = 12;

/// Shaders index with 32-bit integers, and wasm addresses have 32 bits.
inline constexpr int64_t kMaxElements = INT32_MAX;

/// One integer per dimension, held inline so that making a view allocates nothing.
class Dims {
 public:
  Dims() {}  // NOLINT(modernize-use-equals-default): "= default" would have `Dims{}` zero every slot.
  Dims(std::initializer_list<int64_t> items);
  Dims(const Dims& other) noexcept { *this = other; }
  Dims& operator=(const Dims& other) noexcept;
  static Dims filled(int count, int64_t value);
  /// 0, 1, ..., count - 1.
  static Dims iota(int count);

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int64_t* begin() { return items_; }
  int64_t* end() { return items_ + size_; }
  const int64_t* begin() const { return items_; }
  const int64_t* end() const { return items_ + size_; }
  int64_t& operator[](int64_t index) { return items_[index]; }
  int64_t operator[](int64_t index) const { return items_[index]; }
  int64_t& back() { return items_[size_ - 1]; }
  int64_t back() const { return items_[size_ - 1]; }

  void push_back(int64_t item) {
    check(size_ < kMaxRank, kLimitExceeded, "a tensor can have at most ", kMaxRank, " dimensions");
    items_[size_++] = item;
  }
  void insert(int index, int64_t item);
  void erase(int index);

  Dims slice(int start, int stop) const;
  Dims first(int count) const { return slice(0, count); }
  Dims from(int start) const { return slice(start, size_); }
  Dims with(int index, int64_t item) const;
  Dims operator+(const Dims& tail) const;
  bool contains(int64_t item) const { return std::find(begin(), end(), item) != end(); }
  bool operator==(const Dims& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

 private:
  int size_ = 0;
  int64_t items_[kMaxRank];
};

void append(std::string& text, const Dims& dims);

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t round_up(int64_t a, int64_t multiple) { return ceil_div(a, multiple) * multiple; }

/// The element count of a shape that has passed `checked_numel`.
inline int64_t numel(const Dims& shape) {
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  return count;
}

/// The element count, after refusing negative sizes and products above `kMaxElements`.
int64_t checked_numel(const Dims& shape);

/// Row-major strides.
Dims contiguous_strides(const Dims& shape);

/// Strides that pack `shape` densely with its dimensions in `order`, outermost first.
Dims strides_in_order(const Dims& shape, const Dims& order);

Dims broadcast_shapes(const Dims& a, const Dims& b);

/// Turns a possibly negative dimension into an index. A 0-d tensor accepts 0 and -1.
int wrap_dim(int64_t dim, int rank);

/// Wraps each of `dims`, and refuses repeats.
Dims wrap_dims(const Dims& dims, int rank);

}  // namespace tw
