#pragma once

#include "core/commands.h"
#include "elementwise/vector_math.h"

namespace tw::cpu {

/// The weighted sum or the maximum of rows that are whole vectors long. It takes them several at a time, so that the
/// loops are as plain as they can be.
template <class T, Resample::Mode kMode>
class Blender {
 public:
  Blender(T* out, int width) : out_(out), width_(width) {}

  HWY_INLINE void add(const T* row, T weight) {
    if (count_ == kMost) {
      finish();
      rows_[0] = out_;
      weights_[0] = 1;
      count_ = 1;
    }
    rows_[count_] = row;
    weights_[count_++] = weight;
  }

  void finish() const {
    static constexpr auto kKernels = []<int... kCount>(std::integer_sequence<int, kCount...>) {
      return std::array{blend<kCount + 1>...};
    }(std::make_integer_sequence<int, kMost>());
    count_ > 0 ? kKernels[count_ - 1](*this) : void(std::fill_n(out_, width_, T{}));
  }

 private:
  /// A 3 × 3 window, for the one type where it is worth the code.
  static constexpr int kMost = std::is_same_v<T, float> ? 9 : 2;

  /// Runs `step(rows, at)` for each vector, four to an iteration so that most addresses are constant offsets.
  template <int kCount, class Step>
  HWY_INLINE void sweep(const Step& step) const {
    constexpr int kStride = 4 * kLanes<T>;
    std::array<const T*, kCount> rows;
    std::copy_n(rows_.begin(), kCount, rows.begin());
    T* out = out_;
    T* const end = out + width_;
    for (; end - out >= kStride; out += kStride) {
      for (int i = 0; i < kStride; i += kLanes<T>) store<T>(step(rows, i), out + i);
      for (const T*& row : rows) row += kStride;
    }
#pragma clang loop unroll(disable)
    for (int i = 0; i < end - out; i += kLanes<T>) store<T>(step(rows, i), out + i);
  }

  template <int kCount>
  HWY_FLATTEN static void blend(const Blender& self) {
    const Tag<T> d;
    if constexpr (kMode == Resample::Mode::WeightedSum) {
      std::array<Vector<T>, kCount> factors;
      for (int k = 0; k < kCount; ++k) factors[k] = splat(d, self.weights_[k]);
      self.sweep<kCount>([&](const auto& rows, int i) {
        auto sum = load(rows[0] + i) * factors[0];
        for (int k = 1; k < kCount; ++k) sum = multiply_add(load(rows[k] + i), factors[k], sum);
        return sum;
      });
    } else {
      // The quick maximum may drop a NaN. A sum shows whether there can have been one, for half the cost of keeping it.
      auto probe = zero(d);
      self.sweep<kCount>([&](const auto& rows, int i) {
        auto largest = load(rows[0] + i);
        auto sum = zero(d);
        for (int k = 1; k < kCount; ++k) {
          const auto value = load(rows[k] + i);
          largest = at_least(largest, value);
          sum = k > 1 ? sum + value : value;
        }
        probe = probe + sum;
        return largest;
      });
      if (!hn::AllTrue(d, probe == probe)) self.restore_nans();
    }
  }

  HWY_NOINLINE void restore_nans() const {
    for (int k = 1; k < count_; ++k) {
      for (int i = 0; i < width_; i += kLanes<T>)
        store<T>(larger(Tag<T>(), load(out_ + i), load(rows_[k] + i)), out_ + i);
    }
  }

  T* out_;
  int width_;
  int count_ = 0;
  std::array<const T*, kMost> rows_;
  std::array<T, kMost> weights_;
};

}  // namespace tw::cpu
