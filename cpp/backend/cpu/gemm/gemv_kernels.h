// The inner loops of a row times a matrix, for each of the matrix's two layouts.
//
// The rows or columns that are read together lie far apart, so that each is the next part of a long stream. A
// prefetcher loses track of neighbouring ones, which are several short streams in one page.
#pragma once

#include "backend/cpu/simd/vector_math.h"
#include "backend/cpu/simd/widening_load.h"
#include "core/dtype.h"
#include "core/shape.h"

namespace tw::cpu {

/// Its elements are float32 or 16-bit floats, which are widened in registers.
template <class Stored>
struct GemvMatrix {
  const Stored* start;
  ptrdiff_t pitch;  ///< The distance between rows if it is row-major, and otherwise between columns.
  int depth;
  int columns;
};

/// Sums the matrix's rows, weighted by `a`. It may write up to two whole vectors at the end.
template <class Stored>
HWY_NOINLINE void gemv_row_major(const float* a, const GemvMatrix<Stored>& b, float* sums) {
  constexpr int kStep = kLanes<float>;
  // Four rows read together keep memory busy; eight streams were up to a quarter slower.
  constexpr int kRows = 4;
  constexpr int kVectors = Float16Storage<Stored> ? 2 : 1;  // Widening works on pairs of vectors.
  const F32 d;
  const int columns = b.columns;
  std::fill_n(sums, round_up(columns, kVectors * kStep), 0);
  const int spacing = b.depth / kRows;
  for (int k = 0; k < spacing; ++k) {
    const Stored* rows[kRows];
    Floats factors[kRows];
    for (int i = 0; i < kRows; ++i) {
      rows[i] = b.start + (k + i * spacing) * b.pitch;
      factors[i] = splat(d, a[k + i * spacing]);
    }
    for (int j = 0; j < columns; j += kVectors * kStep) {
      Floats totals[kVectors];
      for (int v = 0; v < kVectors; ++v) totals[v] = load(sums + j + v * kStep);
      for (int i = 0; i < kRows; ++i) {
        const FloatPair values = load_pair(rows[i] + j);
        for (int v = 0; v < kVectors; ++v) totals[v] = multiply_add(values[v], factors[i], totals[v]);
      }
      for (int v = 0; v < kVectors; ++v) store<float>(totals[v], sums + j + v * kStep);
    }
  }
  for (int k = spacing * kRows; k < b.depth; ++k) {
    for (int j = 0; j < columns; j += kStep) {
      store<float>(multiply_add(load_as<float>(b.start + k * b.pitch + j), splat(d, a[k]), load(sums + j)), sums + j);
    }
  }
}

/// Takes the dot product of `a` with each column. It writes whole vectors.
template <class Stored>
HWY_NOINLINE void gemv_column_major(const float* a, const GemvMatrix<Stored>& b, float* sums) {
  constexpr int kStep = kLanes<float>;
  constexpr int kColumns = 4;  // Read together, with two accumulators each.
  const F32 d;
  const int whole = b.depth & -(2 * kStep);
  const auto spacing = static_cast<int>(ceil_div(b.columns, kColumns));
  for (int j = 0; j < spacing; ++j) {
    const Stored* columns[kColumns];
    Floats even[kColumns];
    Floats odd[kColumns];
    for (int i = 0; i < kColumns; ++i) {
      columns[i] = b.start + std::min(j + i * spacing, b.columns - 1) * b.pitch;
      even[i] = odd[i] = zero(d);
    }
    for (int k = 0; k < whole; k += 2 * kStep) {
      for (int i = 0; i < kColumns; ++i) {
        const auto [first, second] = load_pair(columns[i] + k);
        even[i] = multiply_add(first, load(a + k), even[i]);
        odd[i] = multiply_add(second, load(a + k + kStep), odd[i]);
      }
    }
    for (int i = 0; i < kColumns; ++i) {
      float sum = hn::ReduceSum(d, even[i] + odd[i]);
      for (int k = whole; k < b.depth; ++k) sum += convert<float>(columns[i][k]) * a[k];
      sums[j + i * spacing] = sum;
    }
  }
}

}  // namespace tw::cpu
