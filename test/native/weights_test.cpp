// Products with weights in few bits, and attention, on random shapes that cross every tile and block boundary.
#include "nn/attention.h"
#include "nn/quantized.h"
#include "ops/copying.h"
#include "ops/pointwise.h"
#include "ops/products.h"
#include "ops/reductions.h"
#include "ops/softmax.h"
#include "ops/views.h"
#include "test/native/support.h"

namespace tw::test {
namespace {

using Weights = OnEachDevice;
INSTANTIATE_TEST_SUITE_P(, Weights, kDevices, device_name);

TEST_P(Weights, SixteenBitWeightsMatchTheirFloatCopies) {
  for (int round = 0; round < 24; ++round) {
    const int64_t depth = random.between(1, round % 6 == 0 ? 600 : 20);
    const Tensor a = random.tensor({round % 3 == 0 ? 1 : random.between(2, 12), depth}, DType::Float32, device);
    const Tensor b =
        random.tensor({depth, random.between(1, 40)}, round % 2 == 0 ? DType::Float16 : DType::BFloat16, device);
    ASSERT_EQ(values_of(matmul(a, b)), values_of(matmul(a, to(b, DType::Float32))))
        << concat(b.shape(), b.view().strides);
  }
}

TEST_P(Weights, QuantizedProductsMatchTheirDequantizedCopies) {
  const std::array dtypes{DType::Float32, DType::Float16, DType::BFloat16};
  for (int round = 0; round < 24; ++round) {
    const int64_t bits = round % 2 == 0 ? 4 : 8;
    const int64_t groups = random.between(1, 5);
    const int64_t depth = groups * 16 * random.between(1, 4);
    const int64_t columns = random.between(1, 70);
    const DType dtype = dtypes[round % 3];
    const Tensor codes =
        to(random.tensor({columns, depth * bits / 32}, DType::Int32, device) * 0x2b7e1516, DType::UInt32);
    const QuantizedWeight weight{codes, random.tensor({columns, groups}, dtype, device),
                                 random.tensor({columns, groups}, dtype, device), bits};
    // With 127 in every block, rounding the input to 8 bits changes nothing.
    const Tensor input = clone(random.tensor({random.between(1, 9), depth}, DType::Float32, device));
    fill_(slice(input, 1, 0, depth / 16, 16), 127);
    const Values expected = values_of(linear(input, dequantize(weight), {}));
    for (const bool exact : {false, true}) {
      ASSERT_EQ(values_of(quantized_linear(input, weight, {}, exact)), expected)
          << concat(input.shape(), columns, bits);
    }
  }
}

TEST_P(Weights, OnlyAProductThatIsNotExactRoundsItsInput) {
  Values values(32, 1);
  values[0] = 1024;
  const Tensor input = tensor_of(values, {1, 32}, DType::Float32, device);
  const Tensors ones = quantize(tensor_of(Values(32, 1), {1, 32}, DType::Float32, device), 4, 32);
  const QuantizedWeight weight{ones[0], ones[1], ones[2], 4};
  EXPECT_EQ(values_of(quantized_linear(input, weight, {}, true)), Values{1055});
  EXPECT_NEAR(values_of(quantized_linear(input, weight, {}, false))[0], device == Device::Cpu ? 1024 : 1055, 1e-3);
}

TEST_P(Weights, AttentionMatchesItsFormulaInAnyLayout) {
  for (int round = 0; round < 16; ++round) {
    const int64_t queries = random.between(1, round % 4 == 0 ? 140 : 6);
    const int64_t keys = random.between(1, round % 4 == 1 ? 300 : 20);
    const int64_t depth = random.between(1, 12);
    const Tensor query = random.tensor({2, queries, depth}, DType::Float32, device);
    const Tensor key = random.tensor({2, keys, depth}, DType::Float32, device);
    const Tensor value = random.tensor({2, keys, random.between(1, 19)}, DType::Float32, device);
    const Tensor mask = random.tensor({random.flip() ? queries : 1, keys}, DType::Float32, device);
    const Tensor expected = matmul(softmax(gemm(query, key, mask, 0.25, 1, false, true), -1), value);
    const Tensor out = scaled_dot_product_attention(query, key, value, mask, 0, false, 0.25, false);
    ASSERT_LT(values_of(amax(abs(out - expected)))[0], 1e-5)
        << concat(query.shape(), value.shape(), mask.view().strides);
  }
}

}  // namespace
}  // namespace tw::test
