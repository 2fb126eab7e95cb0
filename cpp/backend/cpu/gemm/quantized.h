// What the integer and the float kernels for quantised weights share. Both read four weight rows together.
#pragma once

#include <vector>

#include "backend/cpu/gemm/epilogue.h"
#include "backend/cpu/simd/transpose.h"
#include "backend/cpu/simd/vector_math.h"
#include "backend/cpu/thread_pool.h"
#include "core/commands.h"

namespace tw::cpu {

/// Widens the weights to float32, and leaves the activations as they are.
void multiply_in_floats(const QuantizedGemm& command);
/// For a weight with one group in each row. Returns false, having done nothing, if the weight does not suit it.
bool try_whole_rows(const QuantizedGemm& command);

template <class T>
using RowPointers = std::array<const T*, kLanes<float>>;

/// Rows of a contiguous matrix, `spacing` apart from `first`. Those past its end repeat the last, so that they are
/// valid memory.
template <class T>
RowPointers<T> weight_rows(const View& matrix, int64_t first, int spacing = 1) {
  const auto last = static_cast<ptrdiff_t>(matrix.shape[0] - 1);
  const auto pitch = static_cast<ptrdiff_t>(matrix.shape[1]);
  const T* start = matrix.data<T>();
  RowPointers<T> rows;
  for (int i = 0; i < kLanes<float>; ++i) rows[i] = start + std::min<ptrdiff_t>(first + i * spacing, last) * pitch;
  return rows;
}

/// Transposes `count` elements of each row, from `first`, to vectors that are `pitch` apart, with a lane for each row.
/// It writes a multiple of four vectors.
template <class Stored, class T>
HWY_INLINE void transpose_rows(const RowPointers<Stored>& rows, int first, int count, T* to, int pitch = kLanes<T>) {
  for (int i = 0; i < count; i += kLanes<T>) {
    transpose_square([&](int row) { return rows[row] + first + i; }, to + i * pitch, pitch);
  }
}

/// Finds the scale or the offset for each of four consecutive pieces of a row, where a group has several pieces.
struct GroupLookup {
  Vector<uint8_t> bytes;
  int first_group;

  template <class Stored>
  HWY_INLINE Floats load(const Stored* row) const {
    return hn::BitCast(F32(),
                       hn::TableLookupBytes(hn::BitCast(Tag<uint8_t>(), load_as<float>(row + first_group)), bytes));
  }
};

/// A lookup for every four of a row's pieces. Lanes past the last piece repeat its group.
inline std::vector<GroupLookup> group_lookups(int pieces, int pieces_per_group) {
  constexpr int kBytes = sizeof(float);
  std::vector<GroupLookup> lookups;
  for (int piece = 0; piece < pieces; piece += kLanes<float>) {
    const int first = piece / pieces_per_group;
    std::array<uint8_t, kLanes<uint8_t>> bytes;
    for (int lane = 0; lane < kLanes<float>; ++lane) {
      const int group = std::min(piece + lane, pieces - 1) / pieces_per_group;
      for (int i = 0; i < kBytes; ++i) bytes[lane * kBytes + i] = (group - first) * kBytes + i;
    }
    lookups.push_back({load(bytes.data()), first});
  }
  return lookups;
}

/// Lane i is the sum of the lanes of vector i.
HWY_INLINE Floats sums_of_lanes(const Floats (&vectors)[kLanes<float>]) {
  const auto fold = [](Floats a, Floats b) {
    return hn::InterleaveLower(F32(), a, b) + hn::InterleaveUpper(F32(), a, b);
  };
  return fold(fold(vectors[0], vectors[2]), fold(vectors[1], vectors[3]));
}

/// Runs a product of few rows. `kernel(row, column, spacing, scratch)` gives one row's sums for four columns, `spacing`
/// apart. They lie far apart for the reason that gemv_kernels.h gives.
template <class Kernel>
void quantized_gemv(const QuantizedGemm& command, const Kernel& kernel) {
  constexpr int kStep = kLanes<float>;
  constexpr int kMaxColumns = 2048;
  const BlockEpilogue<float> epilogue(command.epilogue, command.out, 0);
  const int64_t rows = command.out.shape[0];
  const int64_t columns = command.out.shape[1];
  // With one row, wide blocks make long streams for the prefetcher. With more, narrow ones stay in the cache for reuse.
  const int64_t parts = round_up(ceil_div(columns, rows == 1 ? kMaxColumns : kMaxColumns / 8), thread_count());
  const int64_t width = round_up(ceil_div(columns, parts), kStep);
  const int64_t cost = rows * width * command.weight.columns();
  parallel_ranges(ceil_div(columns, width), cost, [&](int64_t begin, int64_t end, Scratch& scratch) {
    std::array<float, kMaxColumns> sums;
    for (int64_t column = begin * width; column < end * width; column += width) {
      const auto count = static_cast<int>(std::min(width, columns - column));
      const auto spacing = static_cast<int>(ceil_div(count, kStep));
      for (int64_t row = 0; row < rows; ++row) {
        for (int j = 0; j < spacing; ++j) {
          std::array<float, kStep> lanes;
          store<float>(kernel(row, column + j, spacing, scratch), lanes.data());
          for (int i = 0; i < kStep; ++i) sums[j + i * spacing] = lanes[i];
        }
        finish_row(epilogue, {0, row, 1, column, count}, sums.data());
      }
    }
  });
}

}  // namespace tw::cpu
