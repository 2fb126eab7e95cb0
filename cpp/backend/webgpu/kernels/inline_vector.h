#pragma once

#include <array>
#include <span>

#include "core/error.h"

namespace tw::webgpu {

/// A list of a bounded length that never allocates. A shader is built for every dispatch, and with `std::vector` and
/// `std::string` that took longer than the dispatch itself.
template <class T, size_t kCapacity>
class InlineVector {
 public:
  InlineVector() {}  // NOLINT(modernize-use-equals-default): "= default" would have `{}` zero every slot.

  void push_back(T item) {
    if (size_ == kCapacity) [[unlikely]] {
      fail(kInternalError, "a shader has too many arguments");
    }
    items_[size_++] = std::move(item);
  }

  size_t size() const { return size_; }
  T* begin() { return items_.data(); }
  T* end() { return items_.data() + size_; }
  const T* begin() const { return items_.data(); }
  const T* end() const { return items_.data() + size_; }
  T& back() { return items_[size_ - 1]; }

 private:
  size_t size_ = 0;
  std::array<T, kCapacity> items_;
};

}  // namespace tw::webgpu
