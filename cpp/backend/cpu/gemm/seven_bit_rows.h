// Exact integer products on relaxed SIMD's product of bytes, one of whose operands must be from 0 to 127.
//
// Activations are quantised for the range of a whole tensor, which a few outliers set. In the transformers that we
// measured, all but 0.1% to 0.3% of a row lie within some window of 128 levels. So, much as in LLM.int8(), a row is
//
//   the start of its window + a code of 7 bits + the outliers' excess,
//
// and each term is multiplied by the weights in its own way. A last row of ones gives the sums of the weights.
#pragma once

#include <optional>
#include <span>

#include "backend/cpu/gemm/integer_kernels.h"
#include "core/shape.h"

namespace tw::cpu {

template <int kMaxRows, int kMaxElements>
class SevenBitRows {
 public:
  /// With fewer rows, the row of ones costs more than bytes save.
  static constexpr int kFewestRows = 4;

  /// Starts a block. Its `tiles` need room for one more row.
  void reset(int8_t* tiles, int rows, int depth) {
    tiles_ = tiles;
    rows_ = rows;
    depth_ = depth;
    outlier_count_ = 0;
    const PackedRow<int8_t> ones = packed_row(rows);
    for (int k = 0; k < depth; k += kStep) {
      const auto codes =
          hn::IfThenElseZero(hn::FirstN(Tag<int8_t>(), std::min(depth - k, kStep)), splat(Tag<int8_t>(), 1));
      store<int8_t>(codes, ones.first + k / kStep * ones.step);
    }
  }

  /// Packs a row, and gives its sum. If the block has too many outliers to be worth it, this gives nothing.
  HWY_NOINLINE std::optional<int32_t> pack(int row, const int16_t* from) {
    const Tag<int16_t> d;
    const int depth = depth_;
    const auto inside = [&](Vector<int16_t> values, int k) {
      return k + kHalf <= depth ? values : hn::IfThenElseZero(hn::FirstN(d, std::max(depth - k, 0)), values);
    };
    const auto ones = splat(d, 1);
    auto least = zero(d);
    auto most = zero(d);
    auto total = zero(Tag<int32_t>());
    for (int k = 0; k < depth; k += kHalf) {
      const auto values = inside(load(from + k), k);
      least = hn::Min(least, values);
      most = hn::Max(most, values);
      total = total + hn::WidenMulPairwiseAdd(Tag<int32_t>(), values, ones);
    }
    // The window is centred on zero, unless part of it would then lie beyond the row's range.
    starts_[row] = std::max<int>(hn::ReduceMin(d, least), std::min(-kLevels / 2, hn::ReduceMax(d, most) - kLevels + 1));

    const auto start = splat(d, static_cast<int16_t>(starts_[row]));
    const auto highest = splat(d, kLevels - 1);
    auto [to, step] = packed_row(row);
    for (int k = 0; k < depth; k += kStep, to += step) {
      const auto low = inside(load(from + k) - start, k);
      const auto high = inside(load(from + k + kHalf) - start, k + kHalf);
      const auto codes = hn::OrderedDemote2To(Tag<int8_t>(), low, high);
      store<int8_t>(hn::Max(codes, zero(Tag<int8_t>())), to);
      const bool has_outliers = !hn::AllTrue(d, hn::AndNot(highest, low | high) == zero(d));
      if (has_outliers && !note_outliers(row, k, from)) return std::nullopt;
    }
    return hn::ReduceSum(Tag<int32_t>(), total);
  }

  /// Writes the exact products into rows of `sums`, which needs room for one more.
  template <class Byte>
  HWY_NOINLINE void multiply(const ByteColumns& columns, const int32_t* row_sums, int32_t* sums, int width) const {
    constexpr int kShift = kWeightShift<int8_t, Byte>;
    const Tag<int32_t> d;
    multiply_tiles<int8_t, Byte>(tiles_, rows_ + 1, padded_depth(), columns, sums, width);
    const int32_t* weight_sums = sums + rows_ * width;
    for (int row = 0; row < rows_; ++row) {
      const auto start = splat(d, starts_[row]);
      const auto shift = splat(d, kShift * row_sums[row]);
      int32_t* to = sums + row * width;
      for (int j = 0; j < width; j += kLanes<int32_t>)
        store<int32_t>(load(to + j) + start * load(weight_sums + j) + shift, to + j);
    }
    const std::span outliers(outliers_.data(), outlier_count_);
    for (int j = 0; j < width; j += kLanes<int32_t>) {
      const std::array b{columns.at<Byte>(j), columns.at<Byte>(j + 1), columns.at<Byte>(j + 2),
                         columns.at<Byte>(j + 3)};
      for (const auto [row, k, excess] : outliers) {
        const auto weights = hn::Dup128VecFromValues(d, b[0][k], b[1][k], b[2][k], b[3][k]) - splat(d, kShift);
        int32_t* to = sums + row * width + j;
        store<int32_t>(load(to) + weights * splat(d, excess), to);
      }
    }
  }

 private:
  static constexpr int kLevels = 128;
  static constexpr int kStep = kLanes<int8_t>;
  static constexpr int kHalf = kLanes<int16_t>;
  /// An outlier costs about what this many elements save.
  static constexpr int kElementsPerOutlier = 100;

  struct Outlier {
    int row;
    int k;
    int excess;
  };

  int padded_depth() const { return static_cast<int>(round_up(depth_, kStep)); }
  PackedRow<int8_t> packed_row(int row) const { return {tiles_, row, rows_ + 1, padded_depth()}; }

  /// Lists the outliers among a vector of codes, unless there are too many.
  HWY_NOINLINE bool note_outliers(int row, int first, const int16_t* from) {
    for (int k = first; k < std::min(first + kStep, depth_); ++k) {
      const int level = from[k] - starts_[row];
      const int excess = level - std::clamp(level, 0, kLevels - 1);
      if (excess == 0) continue;
      if (outlier_count_ == rows_ * depth_ / kElementsPerOutlier) return false;
      outliers_[outlier_count_++] = {row, k, excess};
    }
    return true;
  }

  int8_t* tiles_;
  int rows_;
  int depth_;
  int outlier_count_;
  std::array<int, kMaxRows> starts_;
  std::array<Outlier, kMaxElements / kElementsPerOutlier> outliers_;
};

}  // namespace tw::cpu
