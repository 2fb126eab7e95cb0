// `Fourier` against the sum that defines it, at lengths that take each radix, several stages and Bluestein's algorithm.
#include <complex>
#include <numbers>

#include "test/native/support.h"

namespace tw::test {
namespace {

class FourierKernel : public OnEachDevice {
 protected:
  enum class Kind : uint8_t { Complex, FromReal, ToReal };

  /// Transforms random [outer, size, inner] in a random direction, and checks some of the results.
  void expect_plain_dft(Kind kind, int64_t outer, int64_t size, int64_t inner, DType dtype) {
    SCOPED_TRACE(concat("kind ", static_cast<int>(kind), ", shape ", Dims{outer, size, inner}, ", ", dtype));
    const Dims from{outer, kind == Kind::ToReal ? size / 2 + 1 : size, inner, kind == Kind::FromReal ? 1 : 2};
    const Dims to{outer, kind == Kind::FromReal ? size / 2 + 1 : size, inner, kind == Kind::ToReal ? 1 : 2};
    const int64_t offset = random.between(0, 3);
    Values stored(offset + numel(from));
    for (double& value : stored) value = static_cast<double>(random.between(-64, 64)) / 64;
    const View input = tensor_of(stored, {std::ssize(stored)}, dtype, device).view().slice(0, offset, numel(from));
    const View out = View::empty(to, dtype, device);
    const bool inverse = random.flip();
    const double scale = 1 / std::sqrt(size);
    dispatch(Fourier{inverse, scale, input.reshape(from).value(), out});
    const Values actual = values_of(Tensor(out));

    const auto sample = [&](int64_t o, int64_t j, int64_t i) -> std::complex<double> {
      const bool is_mirrored = j >= from[1];
      const double* parts = &stored[offset + ((o * from[1] + (is_mirrored ? size - j : j)) * inner + i) * from[3]];
      return {parts[0], from[3] == 1 ? 0 : is_mirrored ? -parts[1] : parts[1]};
    };
    std::vector<std::complex<double>> roots(size);
    const double turn = (inverse ? 2 : -2) * std::numbers::pi / static_cast<double>(size);
    for (int64_t j = 0; j < size; ++j) roots[j] = std::polar(scale, turn * static_cast<double>(j));

    // The results are near 1. In float64, most of the error is the plain sum's.
    const double tolerance = dtype == DType::Float32 ? 2e-6 : 1e-13;
    const int64_t count = numel(to.first(3));
    const int64_t checks = std::min(count, std::max<int64_t>(10'000 / size, 6));
    for (int64_t check = 0; check < checks; ++check) {
      const int64_t index = checks == count ? check : check == 0 ? count - 1 : random.between(0, count - 1);
      const int64_t k = index / inner % to[1];
      std::complex<double> sum = 0;
      for (int64_t j = 0; j < size; ++j) sum += sample(index / inner / to[1], j, index % inner) * roots[j * k % size];
      ASSERT_NEAR(actual[index * to[3]], sum.real(), tolerance) << "at " << index;
      if (to[3] == 2) ASSERT_NEAR(actual[2 * index + 1], sum.imag(), tolerance) << "at " << index;
    }
  }

  void expect_each_kind(int64_t outer, int64_t size, int64_t inner) {
    for (const Kind kind : {Kind::Complex, Kind::FromReal, Kind::ToReal}) {
      expect_plain_dft(kind, outer, size, inner, DType::Float32);
      if (capabilities(device).has_float64) expect_plain_dft(kind, outer, size, inner, DType::Float64);
    }
  }
};
INSTANTIATE_TEST_SUITE_P(, FourierKernel, kDevices, device_name);

TEST_P(FourierKernel, ShortLinesInAnyBatch) {
  for (const int64_t size : {1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 16, 25, 30, 32, 49, 61, 64, 67, 122, 134}) {
    expect_each_kind(random.between(1, 9), size, 1);
    expect_each_kind(random.between(1, 2), size, random.between(2, 19));
  }
}

TEST_P(FourierKernel, LongLines) {
  for (const int64_t size : {243, 400, 1001, 1009, 1024, 2018, 4096, 6000, 7442, 10007, 65536}) {
    expect_each_kind(1, size, 1);
  }
  expect_each_kind(5, 2048, 1);
  expect_each_kind(2, 4100, 3);
  expect_each_kind(101, 400, 1);
  // No two factors of this fit in one stage, so it takes three.
  expect_plain_dft(Kind::Complex, 1, int64_t{47} * 47 * 53, 1, DType::Float32);
}

}  // namespace
}  // namespace tw::test
