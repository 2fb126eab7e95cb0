// The other primitives against plain loops, at sizes that take several blocks, chunks and tasks.
#include <cmath>
#include <numeric>

#include "nn/activations.h"
#include "ops/copying.h"
#include "ops/indexing.h"
#include "ops/ordering.h"
#include "ops/pointwise.h"
#include "ops/random.h"
#include "ops/reductions.h"
#include "ops/resampling.h"
#include "ops/scans.h"
#include "ops/scattering.h"
#include "ops/softmax.h"
#include "test/native/support.h"

namespace tw::test {
namespace {

class Kernels : public OnEachDevice {
 protected:
  /// Three dimensions, one of them long in some rounds.
  Dims shape(int round) {
    Dims dims{random.between(1, 9), random.between(1, 9), random.between(1, 9)};
    return round % 2 == 0 ? dims.with(round % 3, random.between(300, 2500)) : dims;
  }
};
INSTANTIATE_TEST_SUITE_P(, Kernels, kDevices, device_name);

/// The row-major index in `to` of element `index` of `from`, with its position along `dim` replaced.
int64_t moved(int64_t index, const Dims& from, const Dims& to, int dim, int64_t position) {
  const int64_t inner = numel(from.from(dim + 1));
  return (index / inner / from[dim] * to[dim] + position) * inner + index % inner;
}

TEST_P(Kernels, MapReadsAndWritesAnyLayoutAndLeavesTheRestAlone) {
  const std::array dtypes{DType::Float32, DType::Int8, DType::Float16, DType::Int64};
  for (int round = 0; round < 40; ++round) {
    const Dims dims = shape(round);
    const Tensor a = random.tensor(dims, dtypes[round % 4], device);
    const Tensor b = random.tensor(dims.with(round % 3, 1), DType::Float32, device);
    const Tensor out = random.tensor(dims, dtypes[round / 4 % 4], device);
    const Tensor storage({out.view().storage, 0, {out.view().storage->count}, {1}});
    const auto total = [](const Values& values) { return std::reduce(values.begin(), values.end()); };
    const double outside = total(values_of(storage)) - total(values_of(out));

    Values expected = values_of(a);
    std::ranges::transform(expected, values_of(Tensor(b.view().expand(dims))), expected.begin(),
                           [](double x, double y) { return x * y + 1; });
    map(out.view(), DType::Float32, [](Term x, Term y) { return x * y + 1; }, a.view(), b.view());
    ASSERT_EQ(values_of(out), expected);
    ASSERT_EQ(total(values_of(storage)) - total(expected), outside);
    ASSERT_EQ(values_of(contiguous(out)), expected);
  }
}

TEST_P(Kernels, CopiesAndOpsWithNumbersWriteExactlyTheirElements) {
  constexpr int64_t kCount = 40'003;
  const Values values = values_of(random.tensor({kCount}, DType::Float32, Device::Cpu));
  const View input = tensor_of(values, {kCount}, DType::Float32, device).view();
  const View high = tensor_of({2}, {}, DType::Int64).view();
  const Tensor padded(View::zeros({kCount + 4}, DType::Float32, device));
  const View out = padded.view().slice(0, 1, kCount);
  Values expected(kCount + 4);

  map(out, DType::Float32, [](Term x, Term most) { return clip(x, -1, most); }, input, high);
  std::ranges::transform(values, expected.begin() + 1, [](double x) { return std::clamp(x, -1.0, 2.0); });
  ASSERT_EQ(values_of(padded), expected);
  copy(input, out);
  std::ranges::copy(values, expected.begin() + 1);
  ASSERT_EQ(values_of(padded), expected);
}

TEST_P(Kernels, ReductionsMatchPlainLoops) {
  for (int round = 0; round < 36; ++round) {
    const Tensor input = random.tensor(shape(round), round % 4 == 0 ? DType::Int32 : DType::Float32, device);
    const int dim = static_cast<int>(random.between(0, 2));
    const Values values = values_of(input);
    Values sums(input.numel() / input.size(dim));
    Values maxima(sums.size(), -INFINITY);
    for (int64_t i = 0; i < input.numel(); ++i) {
      const int64_t at = moved(i, input.shape(), input.shape().with(dim, 1), dim, 0);
      sums[at] += values[i];
      maxima[at] = std::max(maxima[at], values[i]);
    }
    ASSERT_EQ(values_of(sum(input, Dims{dim})), sums);
    ASSERT_EQ(values_of(amax(input, Dims{dim})), maxima);
    ASSERT_EQ(values_of(sum(input)), Values{std::reduce(sums.begin(), sums.end())});
  }
}

TEST_P(Kernels, SoftmaxAndArgmaxAgreeAcrossLayoutsAndWithFloat64) {
  for (int round = 0; round < 12; ++round) {
    const Tensor input = random.tensor(shape(round), DType::Float32, device);
    const Tensor precise = tensor_of(values_of(input), input.shape(), DType::Float64);
    const int dim = round % 3;
    ASSERT_EQ(values_of(argmax(input, dim)), values_of(argmax(precise, dim)));
    const Values actual = values_of(log_softmax(input, dim));
    const Values expected = values_of(log_softmax(precise, dim));
    for (size_t i = 0; i < actual.size(); ++i) ASSERT_NEAR(actual[i], expected[i], 1e-5);
  }
}

TEST_P(Kernels, ResamplingMatchesPlainLoops) {
  for (int round = 0; round < 24; ++round) {
    const Tensor input =
        random.tensor(round < 2 ? Dims{2, 4000, 1 + 31 * round} : shape(round), DType::Float32, device);
    const int dim = round < 2 ? 1 : round % 3;
    const int64_t positions = random.between(1, 12);
    TapsBuilder builder(positions);
    for (int64_t p = 0; p < 2 * positions; ++p)
      builder.add(p / 2, random.between(0, input.size(dim) - 1), p % 2 == 0 ? 2 : -1);
    const Taps taps = builder.build();

    const Values values = values_of(input);
    const Dims out_shape = input.shape().with(dim, positions);
    Values sums;
    Values largest;
    for (int64_t i = 0; i < numel(out_shape); ++i) {
      const int64_t p = i / numel(out_shape.from(dim + 1)) % positions;
      const auto tap = [&](int t) { return values[moved(i, out_shape, input.shape(), dim, taps.sources[2 * p + t])]; };
      sums.push_back(2 * tap(0) - tap(1));
      largest.push_back(std::max(tap(0), tap(1)));
    }
    ASSERT_EQ(values_of(weighted_sums(input, dim, taps)), sums);
    const auto [found, chosen] = maxima(input, dim, taps, true);
    ASSERT_EQ(values_of(found), largest);
    ASSERT_EQ(values_of(maxima(input, dim, taps, false).values), largest);
    ASSERT_EQ(values_of(gather(input, dim, chosen)), largest);
  }
}

TEST_P(Kernels, WindowsOfEverySizeMatchPlainLoopsAndKeepNans) {
  const Dims shape{2, 7, 9, 20};
  for (int round = 0; round < 12; ++round) {
    Values values = values_of(random.tensor(shape, DType::Float32, Device::Cpu));
    for (const double special : {NAN, NAN, INFINITY}) values[random.between(0, numel(shape) - 1)] = special;
    const auto any_taps = [&](int64_t size) {
      TapsBuilder builder(size);
      for (int64_t p = 0; p < size; ++p) {
        for (int64_t left = random.between(1, round < 9 ? 3 : 6); left > 0; --left)
          builder.add(p, random.between(0, size - 1), static_cast<double>(left));
      }
      return builder.build();
    };
    const std::array taps{any_taps(shape[1]), any_taps(shape[2])};
    const auto& [down, across] = taps;

    Values sums(values.size());
    Values largest(values.size(), -INFINITY);
    for (int64_t i = 0; i < numel(shape); ++i) {
      for (int64_t tap = 0; tap < down.width * across.width; ++tap) {
        const int64_t y = i / numel(shape.from(2)) % shape[1] * down.width + tap / across.width;
        const int64_t x = i / shape[3] % shape[2] * across.width + tap % across.width;
        if (down.sources[y] == Taps::kNone || across.sources[x] == Taps::kNone) continue;
        const double value =
            values[moved(moved(i, shape, shape, 1, down.sources[y]), shape, shape, 2, across.sources[x])];
        sums[i] += value * down.weights[y] * across.weights[x];
        if (std::isnan(value) || value > largest[i]) largest[i] = value;
      }
    }
    const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    const Tensor input = tensor_of(values, shape, DType::Float32, device);
    ASSERT_TRUE(
        std::ranges::equal(values_of(resample_each(Resample::Mode::WeightedSum, input, {1, 2}, taps)), sums, same));
    ASSERT_TRUE(std::ranges::equal(values_of(resample_each(Resample::Mode::Max, input, {1, 2}, taps)), largest, same));
  }
}

TEST(SpecialFunctions, TheErrorFunctionsKeepTheirRelativeAccuracyAndReachTheirLimits) {
  Values points;
  for (int i = -9000; i <= 9000; ++i) points.push_back(i / 1024.0);
  const Tensor x = tensor_of(points, {std::ssize(points)});
  const Values errors = values_of(erf(x));
  const Values complements = values_of(erfc(x));
  for (size_t i = 0; i < points.size(); ++i) {
    ASSERT_NEAR(errors[i], std::erf(points[i]), 5e-7 * std::abs(std::erf(points[i]))) << points[i];
    // Squaring the argument rounds it, which the exponential magnifies.
    const double allowed = 8e-7 + 6e-8 * points[i] * points[i];
    ASSERT_NEAR(complements[i], std::erfc(points[i]), allowed * std::erfc(points[i])) << points[i];
  }
  const Tensor limits = tensor_of({-INFINITY, -1e30, 0, 11, INFINITY}, {5});
  EXPECT_EQ(values_of(erf(limits)), (Values{-1, -1, 0, 1, 1}));
  EXPECT_EQ(values_of(erfc(limits)), (Values{2, 2, 1, 0, 0}));
}

TEST_P(Kernels, ScansAndSortsMatchTheStandardLibrary) {
  for (int round = 0; round < 8; ++round) {
    const int64_t size = round < 2 ? random.between(1000, 3000) : random.between(1, 70);
    const Tensor input = random.tensor({3, size}, round % 2 == 0 ? DType::Float32 : DType::Int32, device);
    const Values values = values_of(input);
    Values sums(values.size());
    Values order(values.size());
    for (int64_t start = 0; start < std::ssize(values); start += size) {
      const std::span row(order.begin() + start, size);
      std::inclusive_scan(values.begin() + start, values.begin() + start + size, sums.begin() + start);
      std::iota(row.begin(), row.end(), 0);
      std::ranges::stable_sort(row, std::greater(), [&](double i) { return values[start + static_cast<int64_t>(i)]; });
    }
    ASSERT_EQ(values_of(cumsum(input, 1)), sums);
    ASSERT_EQ(values_of(argsort(input, 1, true)), order);
  }
}

TEST_P(Kernels, ScatterAddMatchesPlainLoops) {
  for (int round = 1; round < 20; ++round) {
    const int dim = round % 3;
    const Tensor source = random.tensor(shape(round), DType::Float32, device);
    const Tensor input = random.tensor(source.shape().with(dim, 4), DType::Float32, device);
    const Tensor index = random.tensor(source.shape(), DType::UInt8, device);
    Values expected = values_of(input);
    const Values values = values_of(source);
    const Values picks = values_of(index);
    for (int64_t i = 0; i < source.numel(); ++i) {
      expected[moved(i, source.shape(), input.shape(), dim, static_cast<int64_t>(picks[i]))] += values[i];
    }
    ASSERT_EQ(values_of(scatter_add(input, dim, index, source)), expected);
  }
}

TEST_P(Kernels, AnIndexOutOfRangeIsAnErrorByTheNextRead) {
  const Tensor input = tensor_of({1, 2}, {2}, DType::Float32, device);
  EXPECT_EQ(error_code([&] { values_of(gather(input, 0, tensor_of({2}, {1}, DType::Int64, device))); }),
            "INDEX_OUT_OF_RANGE");
  EXPECT_EQ(values_of(input), (Values{1, 2}));
}

TEST_P(Kernels, RandomNumbersAreThreefrys) {
  manual_seed(0);
  // The top 24 bits of the published answer for Threefry-4x32-20 with a zero key and counter.
  Values expected{0x9c6ca9, 0xe17eae, 0xfc10ec, 0x5256a7};
  for (double& value : expected) value *= 0x1p-24;
  EXPECT_EQ(values_of(rand({4}, DType::Float32, device)), expected);

  const auto second_draw = [](Device on) {
    manual_seed(0x123456789abc);
    rand({1}, DType::Float32, on);
    return values_of(rand({70001}, DType::Float32, on));
  };
  EXPECT_EQ(second_draw(device), second_draw(Device::Cpu));
}

}  // namespace
}  // namespace tw::test
