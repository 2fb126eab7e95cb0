// The micro-kernels of exact integer products, for activations in 16 bits and in 7.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "backend/cpu/simd/conversions.h"

namespace tw::cpu {

/// A tile of 5 rows by 2 columns takes 10 accumulators, 2 vectors of weights, 1 of activations and a product.
inline constexpr int kIntegerTileRows = 5;

/// Columns of the right operand, each contiguous.
struct ByteColumns {
  const std::byte* first;
  ptrdiff_t pitch;
  int count;

  /// Beyond the last column, this repeats it.
  template <class Byte>
  const Byte* at(int column) const {
    return reinterpret_cast<const Byte*>(first + std::min(column, count - 1) * pitch);
  }
};

/// What `integer_kernel` subtracts from each weight. The product of bytes needs signed weights.
template <class Lane, class Byte>
inline constexpr int kWeightShift = sizeof(Lane) == 1 && std::is_unsigned_v<Byte> ? 128 : 0;

/// Where a row starts among rows that are packed in tiles of [depth / lanes, rows, lanes]. With that layout, the kernel
/// needs one pointer for all its rows.
template <class Lane>
struct PackedRow {
  Lane* first;
  int step;  ///< The distance between its vectors.

  PackedRow(Lane* tiles, int row, int rows, int padded_depth) {
    const int tile = row / kIntegerTileRows * kIntegerTileRows;
    first = tiles + tile * padded_depth + (row - tile) * kLanes<Lane>;
    step = std::min(kIntegerTileRows, rows - tile) * kLanes<Lane>;
  }
};

/// The dot products of a tile's rows with each column. Each accumulator holds four parts of one sum. The columns
/// that are read together lie far apart, for the reason that gemv_kernels.h gives.
template <class Lane, class Byte, int kRows>
void integer_kernel(const Lane* tile, int depth, const ByteColumns& all_columns, int32_t* sums, int width) {
  constexpr int kColumns = kRows <= 2 ? 4 : 2;
  constexpr int kStep = kLanes<Lane>;
  const Tag<int32_t> d;
  const auto ones = splat(Tag<int16_t>(), 1);
  const auto sign_bits = splat(Tag<int8_t>(), -128);
  const auto load_weights = [&](const Byte* from) {
    if constexpr (sizeof(Lane) == 2) {
      return load_bytes(from);
    } else {
      const auto bytes = hn::BitCast(Tag<int8_t>(), load(from));
      return kWeightShift<Lane, Byte> != 0 ? bytes ^ sign_bits : bytes;
    }
  };
  const auto multiply = [&](Vector<Lane> activations, Vector<Lane> weights) {
    if constexpr (sizeof(Lane) == 2) {
      return hn::WidenMulPairwiseAdd(d, activations, weights);
    } else {
      // `relaxed_dot_add` does both steps, but on Zen 3 it measured no faster than 16-bit activations.
      return hn::WidenMulPairwiseAdd(d, dot_with_seven_bits(weights, activations), ones);
    }
  };
  const auto fold = [&](auto x, auto y) { return hn::InterleaveLower(d, x, y) + hn::InterleaveUpper(d, x, y); };
  const ByteColumns columns = all_columns;
  const Lane* const end = tile + depth * kRows;
  const int spacing = width / kColumns;
  for (int column = 0; column < spacing; ++column, ++sums) {
    const Byte* b[kColumns];
    Vector<int32_t> dots[kRows][kColumns];
    for (int j = 0; j < kColumns; ++j) {
      b[j] = columns.at<Byte>(column + j * spacing);
      for (auto& row : dots) row[j] = zero(d);
    }
    const Lane* a = tile;
#pragma clang loop unroll(disable)
    do {
      Vector<Lane> weights[kColumns];
      for (int j = 0; j < kColumns; ++j) weights[j] = load_weights(std::exchange(b[j], b[j] + kStep));
      for (int row = 0; row < kRows; ++row) {
        const auto activations = load(a + row * kStep);
        for (int j = 0; j < kColumns; ++j) dots[row][j] = dots[row][j] + multiply(activations, weights[j]);
      }
    } while ((a += kRows * kStep) != end);
    for (int row = 0; row < kRows; ++row) {
      for (int j = 0; j < kColumns; j += 2) {
        const auto halves = fold(dots[row][j], dots[row][j + 1]);
        const auto pair = halves + hn::Shuffle1032(halves);
        sums[row * width + j * spacing] = hn::GetLane(pair);
        sums[row * width + (j + 1) * spacing] = hn::ExtractLane(pair, 1);
      }
    }
  }
}

/// Multiplies packed rows by the columns, into rows of `sums` that are `width` apart.
template <class Lane, class Byte>
void multiply_tiles(const Lane* tiles, int rows, int padded_depth, const ByteColumns& columns, int32_t* sums,
                    int width) {
  // A table keeps the kernels real calls, as in micro_kernel.h.
  static constexpr std::array kKernels{integer_kernel<Lane, Byte, 1>, integer_kernel<Lane, Byte, 2>,
                                       integer_kernel<Lane, Byte, 3>, integer_kernel<Lane, Byte, 4>,
                                       integer_kernel<Lane, Byte, kIntegerTileRows>};
  for (int row = 0; row < rows; row += kIntegerTileRows) {
    kKernels[std::min(kIntegerTileRows, rows - row) - 1](tiles + row * padded_depth, padded_depth, columns,
                                                         sums + row * width, width);
  }
}

}  // namespace tw::cpu
