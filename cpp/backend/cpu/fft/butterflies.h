// Stockham's FFT on a block that lies in the cache. Each lane of a vector belongs to a transform of its own, so one
// algorithm serves every length, and all the lanes share each twiddle factor.
#pragma once

#include <array>

#include "backend/cpu/fft/complex_vectors.h"
#include "lowering/fourier.h"

namespace tw::cpu {

/// One pass over a block: `FourierStage` in small, from [radix, rest, inner] to [rest, radix, inner].
template <class T>
struct BlockPass {
  const ComplexVector<T>* from;
  ComplexVector<T>* to;
  int radix;
  int rest;
  int inner;
  /// roots + k * root_step is the pair for exp(-2πik / (radix * rest)).
  const T* roots;
  int root_step;

  HWY_INLINE ComplexVector<T> root(int k) const { return ComplexVector<T>::broadcast(roots + k * root_step); }
};

/// The transforms of 2, 3, 4, 5 and 8 numbers. They read `x(r)`, and give each result to `y(k, value)`.
template <int kRadix, class T>
HWY_INLINE void butterfly(const auto& x, const auto& y) {
  const auto constant = [](double value) { return hn::Set(Tag<T>(), static_cast<T>(value)); };
  if constexpr (kRadix == 2) {
    const auto a = x(0), b = x(1);
    y(0, a + b);
    y(1, a - b);
  } else if constexpr (kRadix == 3) {
    const auto a = x(0), b = x(1), c = x(2);
    const auto even = a.plus_scaled(b + c, constant(-0.5));
    const auto odd = (b - c) * constant(0.8660254037844386);
    y(0, a + (b + c));
    y(1, even.minus_i(odd));
    y(2, even.plus_i(odd));
  } else if constexpr (kRadix == 4) {
    const auto a = x(0), c = x(2), b = x(1), d = x(3);
    const auto ac_sum = a + c, ac_difference = a - c, bd_sum = b + d, bd_difference = b - d;
    y(0, ac_sum + bd_sum);
    y(2, ac_sum - bd_sum);
    y(1, ac_difference.minus_i(bd_difference));
    y(3, ac_difference.plus_i(bd_difference));
  } else if constexpr (kRadix == 5) {
    const auto cos1 = constant(0.30901699437494745), cos2 = constant(-0.8090169943749475);
    const auto sin1 = constant(0.9510565162951535), sin2 = constant(0.5877852522924731);
    const auto b = x(1), e = x(4), c = x(2), d = x(3), a = x(0);
    const auto sum1 = b + e, difference1 = b - e, sum2 = c + d, difference2 = c - d;
    y(0, a + (sum1 + sum2));
    const auto even1 = a.plus_scaled(sum1, cos1).plus_scaled(sum2, cos2);
    const auto even2 = a.plus_scaled(sum1, cos2).plus_scaled(sum2, cos1);
    const auto odd1 = (difference1 * sin1).plus_scaled(difference2, sin2);
    const auto odd2 = difference1 * sin2 - difference2 * sin1;
    y(1, even1.minus_i(odd1));
    y(4, even1.plus_i(odd1));
    y(2, even2.minus_i(odd2));
    y(3, even2.plus_i(odd2));
  } else {
    static_assert(kRadix == 8);
    butterfly<4, T>([&](int r) { return x(r) + x(r + 4); }, [&](int k, auto value) { y(2 * k, value); });
    const auto a = x(0) - x(4), c = x(2) - x(6), b = x(1) - x(5), d = x(3) - x(7);
    const auto half_root = constant(0.7071067811865476);
    const auto sum = (b + d) * half_root, difference = (b - d) * half_root;
    const auto even1 = a.minus_i(c), odd1 = difference.minus_i(sum);
    y(1, even1 + odd1);
    y(5, even1 - odd1);
    const auto even3 = a.plus_i(c), odd3 = difference.plus_i(sum);
    y(3, even3 - odd3);
    y(7, even3 + odd3);
  }
}

/// With `kIsLast`, `rest` is 1, so that there are no twiddle factors.
template <int kRadix, bool kIsLast, class T>
HWY_NOINLINE void fixed_radix_pass(const BlockPass<T>& shared) {
  const BlockPass<T> pass = shared;
  const int from_stride = pass.rest * pass.inner;
  const ComplexVector<T>* from = pass.from;
  for (int m = 0; m < (kIsLast ? 1 : pass.rest); ++m) {
    ComplexVector<T>* to = pass.to + m * kRadix * pass.inner;
#pragma clang loop unroll(disable)
    for (const auto* const end = from + pass.inner; from != end; ++from, ++to) {
      butterfly<kRadix, T>([&](int r) { return from[r * from_stride]; },
                           [&](int k, ComplexVector<T> value) {
                             to[k * pass.inner] = kIsLast || k == 0 ? value : value * pass.root(m * k);
                           });
    }
  }
}

/// Any odd radix. Results k and radix - k share their sums over the even and the odd part of the input.
template <class T>
HWY_NOINLINE void odd_radix_pass(const BlockPass<T>& shared) {
  using Complex = ComplexVector<T>;
  const BlockPass<T> pass = shared;
  const int half = pass.radix / 2;
  const int from_stride = pass.rest * pass.inner;
  std::array<Complex, kMaxPrimeRadix / 2> sums, differences;
  for (int column = 0; column < from_stride; ++column) {
    const int m = column / pass.inner;
    const Complex* from = pass.from + column;
    Complex* to = pass.to + column + m * (pass.radix - 1) * pass.inner;
    Complex total = *from;
#pragma clang loop unroll(disable)
    for (int r = 1; r <= half; ++r) {
      const Complex a = from[r * from_stride], b = from[(pass.radix - r) * from_stride];
      sums[r - 1] = a + b;
      differences[r - 1] = a - b;
      total = total + (a + b);
    }
    *to = total;
    for (int k = 1; k <= half; ++k) {
      Complex even = *from, odd{zero(Tag<T>()), zero(Tag<T>())};
#pragma clang loop unroll(disable)
      for (int r = 0, power = k; r < half; ++r, power += power + k < pass.radix ? k : k - pass.radix) {
        const Complex root = pass.root(power * pass.rest);
        even = even.plus_scaled(sums[r], root.real);
        odd = odd.plus_scaled(differences[r], root.imaginary);
      }
      to[k * pass.inner] = even.plus_i(odd) * pass.root(m * k);
      to[(pass.radix - k) * pass.inner] = even.minus_i(odd) * pass.root(m * (pass.radix - k));
    }
  }
}

/// The passes of a transform of one length.
template <class T>
class BlockTransform {
 public:
  BlockTransform(int size, const T* roots) : size_(size), roots_(roots) {
    const SmallFactors factors(size);
    int twos = 0;
    for (const int prime : factors.primes()) {
      if (prime == 2) ++twos;
      if (prime == 3) add<3>();
      if (prime == 5) add<5>();
      if (prime > 5) steps_[count_++] = {prime, odd_radix_pass<T>};
    }
    // The largest radix goes last, where it saves the most twiddle factors and has their registers.
    const bool ends_with_eight = twos >= 3 && twos % 2 == 1;
    for (twos -= ends_with_eight ? 3 : 0; twos >= 2; twos -= 2) add<4>();
    if (twos == 1) add<2>();
    if (ends_with_eight) steps_[count_++] = {8, fixed_radix_pass<8, true, T>};
  }

  /// Transforms [size, width] vectors along `size`. Returns whichever of the two blocks then holds the result.
  ComplexVector<T>* operator()(ComplexVector<T>* block, ComplexVector<T>* spare, int width) const {
    BlockPass<T> pass{.rest = size_, .inner = width, .roots = roots_, .root_step = 2};
    for (const Step& step : std::span(steps_).first(count_)) {
      pass.from = block;
      pass.to = spare;
      pass.radix = step.radix;
      pass.rest /= step.radix;
      step.run(pass);
      pass.inner *= step.radix;
      pass.root_step *= step.radix;
      std::swap(block, spare);
    }
    return block;
  }

 private:
  struct Step {
    int radix;
    void (*run)(const BlockPass<T>&);
  };

  template <int kRadix>
  void add() {
    int done = kRadix;
    for (const Step& step : std::span(steps_).first(count_)) done *= step.radix;
    steps_[count_++] = {kRadix, done == size_ ? fixed_radix_pass<kRadix, true, T> : fixed_radix_pass<kRadix, false, T>};
  }

  int size_;
  const T* roots_;
  std::array<Step, 8> steps_;
  size_t count_ = 0;
};

}  // namespace tw::cpu
