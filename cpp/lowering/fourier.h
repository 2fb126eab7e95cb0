// Lowers `Fourier` to two kernels: a stage of Stockham's FFT, and a product with a table. Both work on contiguous
// [outer, size, inner, 2] views of complex numbers, and write a whole storage.
#pragma once

#include <span>

#include "core/commands.h"

namespace tw {

/// A length with a larger prime factor goes through Bluestein's algorithm, which by then takes fewer operations.
inline constexpr int kMaxPrimeRadix = 61;

/// Turns [outer, radix, rest, inner] into [outer, rest, radix, inner], by short transforms along `radix`:
///
///   out[o, m, k, i] = scale * twiddles[m, k] * sum over r of (input[o, r, m, i] * roots[r * k % radix])
///
/// What then remains is a transform of length `rest`, with `radix` joined to `inner`. In the last stage `rest` is 1,
/// and `input` may be `out`. A *column* is the `radix` inputs of one short transform.
struct FourierStage {
  int64_t radix;
  int64_t rest;
  int64_t inner;
  bool inverse;  ///< Whether the tables are conjugated.
  double scale;
  View input;
  View roots;
  View twiddles;  ///< Absent if `rest` is 1.
  View out;

  int64_t columns() const { return out.numel() / 2 / radix; }
};

/// Multiplies each position k along `size` by factors[k].
struct Modulation {
  enum class Mode : uint8_t {
    /// out[k] = scale * factors[k] * input[k], or 0 beyond the input, which may be `out` itself.
    Product,
    /// From the transform of 2h real numbers, taken as h complex ones, to their first h + 1 frequencies. With
    /// a = input[k % h] and b = conj(input[(h - k) % h]), out[k] = scale * (a + b - i * factors[k] * (a - b)).
    Unpack,
    /// The reverse. With a = input[k] and b = conj(input[h - k]), or just their real parts if k is 0,
    /// out[k] = scale * (a + b + i * factors[k] * (a - b)).
    Pack,
  };
  Mode mode;
  bool inverse;  ///< Whether the factors are conjugated.
  double scale;
  View input;
  View factors;
  View out;
};

/// The primes up to `kMaxPrimeRadix` that divide a length, largest first and with repeats.
struct SmallFactors {
  explicit SmallFactors(int64_t size);
  std::span<const int> primes() const { return std::span(primes_).first(count_); }

  int64_t remainder;  ///< The length without them.

 private:
  std::array<int, 31> primes_;
  size_t count_ = 0;
};

struct FourierLowering {
  void (*run_stage)(const FourierStage&);
  void (*modulate)(const Modulation&);
  /// The largest radix of a stage, unless it is a prime.
  int64_t max_radix;
  /// A transform with fewer lines than this takes two stages, whose columns can then fill a vector.
  int64_t min_lines = 1;

  void operator()(const Fourier& command) const;

 private:
  void transform_complex(const Fourier& command) const;
  void convolve_with_chirp(const Fourier& command) const;
  void transform_from_real(const Fourier& command) const;
  void transform_to_real(const Fourier& command) const;
};

}  // namespace tw
