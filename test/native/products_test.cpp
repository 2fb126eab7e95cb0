// Products against plain loops, on random shapes and strides that cross every tile, band and block boundary.
#include "ops/products.h"

#include "nn/convolution.h"
#include "ops/backward.h"
#include "ops/copying.h"
#include "test/native/support.h"

namespace tw::test {
namespace {

using Products = OnEachDevice;
INSTANTIATE_TEST_SUITE_P(, Products, kDevices, device_name);

TEST_P(Products, GemmMatchesPlainLoops) {
  const std::array dtypes{DType::Float32, DType::Int32, DType::Float32, DType::Int64, DType::Float64};
  for (int round = 0; round < 80; ++round) {
    const DType dtype = dtypes[round % (device == Device::Cpu ? 5 : 4)];
    const auto side = [&](int which) { return round % 8 == which ? random.between(250, 600) : random.between(1, 24); };
    const int64_t m = side(0);
    const int64_t n = side(1);
    const int64_t k = side(2);
    const int64_t batches = random.between(1, 3);
    const Tensor a = random.tensor({random.flip() ? batches : 1, m, k}, dtype, device);
    const Tensor b = random.tensor({batches, k, n}, dtype, device);
    const Tensor c = random.tensor({random.flip() ? m : 1, random.flip() ? n : 1}, dtype, device);

    const Values left = values_of(Tensor(a.view().expand({batches, m, k})));
    const Values right = values_of(b);
    Values expected = values_of(Tensor(c.view().expand({batches, m, n})));
    for (int64_t i = 0; i < std::ssize(expected); ++i) {
      expected[i] *= -3;
      for (int64_t p = 0; p < k; ++p) expected[i] += 2 * left[i / n * k + p] * right[(i / n / m * k + p) * n + i % n];
    }
    ASSERT_EQ(values_of(gemm(a, b, c, 2, -3)), expected)
        << concat(a.shape(), a.view().strides, b.shape(), b.view().strides, dtype);
  }
}

TEST_P(Products, GemvMatchesPlainLoopsWhenItsDepthIsSplit) {
  for (const auto& [k, n] : {std::pair<int64_t, int64_t>{67, 1001}, {523, 270}, {2001, 301}}) {
    const Tensor a = random.tensor({1, k}, DType::Float32, device);
    const Values left = values_of(a);
    const Values right = values_of(random.tensor({k, n}, DType::Float32, device));
    const Tensor c = random.tensor({1, n}, DType::Float32, device);
    Values expected = values_of(c);
    for (int64_t i = 0; i < k * n; ++i) expected[i % n] += left[i / n] * right[i];
    const Tensor row = tensor_of(left, {1, k}, DType::Float32, device);
    ASSERT_EQ(values_of(gemm(row, tensor_of(right, {k, n}, DType::Float32, device), c, 1, 1)), expected) << k;
  }
}

TEST_P(Products, PackedWeightsFollowWritesToThem) {
  const Tensor input = tensor_of({1, 2, 3}, {1, 3}, DType::Float32, device);
  const Tensor weight = tensor_of({1, 1, 1, 0, 1, 0}, {2, 3}, DType::Float32, device);
  EXPECT_EQ(values_of(linear(input, weight, {})), (Values{6, 2}));
  fill_(Tensor(weight.view().select(0, 1)), 2);
  EXPECT_EQ(values_of(linear(input, weight, {})), (Values{6, 12}));
  EXPECT_EQ(values_of(linear(input, Tensor(weight.view().slice(0, 1, 1)), {})), (Values{12}));
}

struct ConvolutionValues {
  Values out;
  Values input_gradient;
  Values weight_gradient;
};

ConvolutionValues convolve_plainly(const Tensor& input, const Tensor& weight, const Tensor& gradient,
                                   const Sliding& sliding, int64_t groups) {
  const Values x = values_of(input);
  const Values w = values_of(weight);
  const Values g = values_of(gradient);
  ConvolutionValues result{Values(g.size()), Values(x.size()), Values(w.size())};
  const auto coordinate = [](const Tensor& tensor, const Dims& strides, int64_t index, int d) {
    return index / strides[d] % tensor.size(d);
  };
  const Dims out_strides = contiguous_strides(gradient.shape());
  const Dims weight_strides = contiguous_strides(weight.shape());
  for (int64_t o = 0; o < gradient.numel(); ++o) {
    const int64_t filter = coordinate(gradient, out_strides, o, 1);
    for (int64_t tap = filter * weight_strides[0]; tap < (filter + 1) * weight_strides[0]; ++tap) {
      const int64_t channel =
          filter / (weight.size(0) / groups) * weight.size(1) + coordinate(weight, weight_strides, tap, 1);
      int64_t at = coordinate(gradient, out_strides, o, 0) * input.size(1) + channel;
      bool inside = true;
      for (int d = 2; d < input.rank(); ++d) {
        const int64_t position = coordinate(gradient, out_strides, o, d) * sliding.stride[d - 2] -
                                 sliding.padding[d - 2] +
                                 coordinate(weight, weight_strides, tap, d) * sliding.dilation[d - 2];
        inside &= position >= 0 && position < input.size(d);
        at = at * input.size(d) + position;
      }
      if (!inside) continue;
      result.out[o] += x[at] * w[tap];
      result.input_gradient[at] += g[o] * w[tap];
      result.weight_gradient[tap] += g[o] * x[at];
    }
  }
  return result;
}

TEST_P(Products, ConvolutionAndItsGradientsMatchPlainLoops) {
  for (int round = 0; round < 90; ++round) {
    const int spatial = 1 + round % 3;
    const int64_t groups = round % 4 == 0 ? random.between(2, 3) : 1;
    const int64_t channels = round % 15 == 0 ? 100 : random.between(1, 8);
    Dims input_shape{random.between(1, 3), groups * channels};
    Dims weight_shape{groups * random.between(1, 9), channels};
    Sliding sliding;
    for (int d = 0; d < spatial; ++d) {
      weight_shape.push_back(random.between(1, spatial == 3 ? 2 : 4));
      sliding.stride.push_back(random.between(1, 3));
      sliding.padding.push_back(random.flip() ? 0 : random.between(1, 3));
      sliding.dilation.push_back(random.flip() ? 1 : random.between(2, 3));
      input_shape.push_back((weight_shape.back() - 1) * sliding.dilation.back() + random.between(1, 9 / spatial + 1));
    }
    SCOPED_TRACE(concat(input_shape, weight_shape, sliding.stride, sliding.padding, sliding.dilation));
    const Tensor input = random.tensor(input_shape, DType::Float32, device);
    const Tensor weight = random.tensor(weight_shape, DType::Float32, device);
    input.set_requires_grad(true);
    weight.set_requires_grad(true);
    const Tensor out =
        convolution(spatial, input, weight, {}, sliding.stride, sliding.padding, sliding.dilation, groups);
    const Tensor gradient = random.tensor(out.shape(), DType::Float32, device);
    backward(out, gradient);

    const ConvolutionValues expected = convolve_plainly(input, weight, gradient, sliding, groups);
    ASSERT_EQ(values_of(out), expected.out);
    ASSERT_EQ(values_of(input.grad()), expected.input_gradient);
    ASSERT_EQ(values_of(weight.grad()), expected.weight_gradient);
  }
}

TEST_P(Products, WideImagesWithWholeVectorsOfChannelsMatchPlainLoops) {
  for (int round = 0; round < 16; ++round) {
    const int64_t channels = round % 4 == 0 ? 128 : 4 * random.between(1, 3);
    const Sliding sliding{{random.between(1, 2), 1}, {random.between(0, 1), random.between(0, 2)}, {1, 1}};
    const Tensor input = random.tensor({2, channels, 4, random.between(10, 26)}, DType::Float32, device);
    const Tensor weight = random.tensor({random.between(3, 8), channels, random.between(1, 3), random.between(2, 5)},
                                        DType::Float32, device);
    const Tensor out = convolution(2, input, weight, {}, sliding.stride, sliding.padding, sliding.dilation, 1);
    ASSERT_EQ(values_of(out), convolve_plainly(input, weight, out, sliding, 1).out)
        << concat(input.shape(), input.view().strides, weight.shape(), sliding.stride, sliding.padding);
  }
}

TEST_P(Products, DepthwiseConvolutionMatchesPlainLoops) {
  for (int round = 0; round < 40; ++round) {
    const int64_t channels = round % 10 == 0 ? 264 : round % 2 == 0 ? 8 * random.between(1, 3) : random.between(2, 13);
    const auto pair = [&](int64_t low, int64_t high) {
      return Dims{random.between(low, high), random.between(low, high)};
    };
    const Sliding sliding{pair(1, 2), pair(0, 3), pair(1, 2)};
    Tensor input = random.tensor(Dims{2, channels} + pair(9, channels > 100 ? 10 : 24), DType::Float32, device);
    if (random.flip()) input = contiguous(input, "channels_last");
    const Tensor weight = random.tensor(Dims{channels, 1} + pair(1, 5), DType::Float32, device);
    const Tensor out = convolution(2, input, weight, {}, sliding.stride, sliding.padding, sliding.dilation, channels);
    ASSERT_EQ(values_of(out), convolve_plainly(input, weight, out, sliding, channels).out) << concat(
        input.shape(), input.view().strides, weight.shape(), sliding.stride, sliding.padding, sliding.dilation);
  }
}

TEST_P(Products, OneRowDeepAndWideProductsMatchPlainLoops) {
  for (const Dims& sizes :
       {Dims{1, 37, 4500}, Dims{1, 1024, 9}, Dims{3, 1536, 16}, Dims{9, 516, 5}, Dims{43, 530, 531}}) {
    for (const Dims& order : {Dims{0, 1}, Dims{1, 0}}) {
      const Tensor a = contiguous(random.tensor(sizes.first(2), DType::Float32, device), "contiguous_format");
      const Tensor b = copy_(Tensor(View::empty(sizes.from(1), order, DType::Float32, device)),
                             random.tensor(sizes.from(1), DType::Float32, device));
      const Values left = values_of(a);
      const Values right = values_of(b);
      Values expected(sizes[0] * sizes[2]);
      for (int64_t i = 0; i < std::ssize(expected); ++i) {
        for (int64_t k = 0; k < sizes[1]; ++k)
          expected[i] += left[i / sizes[2] * sizes[1] + k] * right[k * sizes[2] + i % sizes[2]];
      }
      ASSERT_EQ(values_of(matmul(a, b)), expected) << concat(sizes, order);
    }
  }
}

TEST_P(Products, FixedWeightsStayWithinTheStatedErrorAndKeepANanInItsPlace) {
  for (const Dims& shape : {Dims{1, 24, 14, 13}, Dims{3, 28, 9, 21}, Dims{1, 260, 12, 12}}) {
    const Tensor input = random.tensor(shape, DType::Float32, device);
    const Tensor weight = random.tensor({shape[1] == 28 ? 264 : 24, shape[1], 3, 3}, DType::Float32, device);
    const auto convolve = [&](bool is_fixed) {
      const View out = View::empty(shape.with(1, weight.size(0)), DType::Float32, device);
      dispatch(Convolution{input.view(), weight.view(), {{1, 1}, {1, 1}, {1, 1}}, 1, {}, is_fixed, out});
      return values_of(Tensor(out));
    };
    const Values exact = convolve(false);
    const Values quick = convolve(true);
    const double largest = std::ranges::max(exact);
    for (size_t i = 0; i < exact.size(); ++i) ASSERT_NEAR(quick[i], exact[i], 2e-5 * largest);

    fill_(Tensor(input.view().select(0, 0).select(0, 3).select(0, 5).select(0, 5)), NAN);
    EXPECT_EQ(std::ranges::count_if(convolve(true), [](double value) { return std::isnan(value); }),
              9 * weight.size(0));
  }
}

}  // namespace
}  // namespace tw::test
