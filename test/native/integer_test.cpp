// Exact integer products against plain loops, with few and many outliers, on shapes that cross every tile and block.
#include "backend/cpu/gemm/integer.h"

#include <numeric>
#include <random>

#include "test/native/support.h"

namespace tw::test {
namespace {

/// `outliers` is the share of activations that may be anywhere in their range. The others lie near `centre`.
template <class Byte>
void check_integer_product(DType dtype, const Dims& sizes, int centre, double outliers) {
  const int64_t rows = sizes[0];
  const int64_t depth = sizes[1];
  const int64_t columns = sizes[2];
  std::mt19937 generator(rows * depth + columns);
  const auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(generator); };
  const View a = View::empty({rows, depth}, DType::Int16, Device::Cpu);
  const View b = View::empty({columns, depth}, dtype, Device::Cpu);
  const View out = View::empty({rows, columns}, DType::Int32, Device::Cpu);
  std::generate_n(a.data<int16_t>(), a.numel(), [&] {
    return std::bernoulli_distribution(outliers)(generator) ? between(-255, 255) : centre + between(-63, 63);
  });
  std::generate_n(b.data<Byte>(), b.numel(), [&] { return static_cast<Byte>(between(0, 255)); });

  cpu::contract_integers({.a = a, .b = b.transpose(0, 1), .out = out}, [&](const cpu::IntegerSums& done) {
    for (int row = 0; row < done.block.rows; ++row) {
      int32_t* to = out.data<int32_t>() + (done.block.row + row) * columns + done.block.column;
      std::copy_n(done.sums + row * done.width, done.block.columns, to);
    }
  });
  for (int64_t at = 0; at < out.numel(); ++at) {
    const int16_t* row = a.data<int16_t>() + at / columns * depth;
    ASSERT_EQ(out.data<int32_t>()[at], std::inner_product(row, row + depth, b.data<Byte>() + at % columns * depth, 0))
        << concat(sizes, " around ", centre, " with ", outliers, " of outliers, at ", at);
  }
}

TEST(IntegerProduct, IsExactWhateverTheOutliers) {
  for (const Dims& sizes : {Dims{1, 40, 5}, Dims{4, 1, 3}, Dims{5, 9, 261}, Dims{9, 16, 8}, Dims{65, 217, 6},
                            Dims{131, 64, 7}, Dims{6, cpu::kMaxIntegerDepth, 2}}) {
    for (const int centre : {0, 60, -60}) {
      for (const double outliers : {0.0, 0.005, 0.5}) {
        check_integer_product<int8_t>(DType::Int8, sizes, centre, outliers);
        check_integer_product<uint8_t>(DType::UInt8, sizes, centre, outliers);
      }
    }
  }
}

}  // namespace
}  // namespace tw::test
