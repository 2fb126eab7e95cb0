// The inner loops of a row times a matrix, for each of the matrix's two layouts.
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

/// Sums the matrix's rows, weighted by `a`. It writes whole vectors.
template <class Stored>
HWY_NOINLINE void gemv_row_major(const float* a, const GemvMatrix<Stored>& b, float* sums) {
  constexpr int kStep = kLanes<float>;
  constexpr int kRows = 8;  // Read together: enough streams to keep memory busy.
  const F32 d;
  const int columns = b.columns;
  std::fill_n(sums, round_up(columns, kStep), 0);
  int k = 0;
  for (; k + kRows <= b.depth; k += kRows) {
    const Stored* rows[kRows];
    Floats factors[kRows];
    for (int i = 0; i < kRows; ++i) {
      rows[i] = b.start + (k + i) * b.pitch;
      factors[i] = splat(d, a[k + i]);
    }
    for (int j = 0; j < columns; j += kStep) {
      Floats sum = load(sums + j);
      for (int i = 0; i < kRows; ++i) sum = multiply_add(load_as<float>(rows[i] + j), factors[i], sum);
      store<float>(sum, sums + j);
    }
  }
  for (; k < b.depth; ++k) {
    for (int j = 0; j < columns; j += kStep) {
      store<float>(multiply_add(load_as<float>(b.start + k * b.pitch + j), splat(d, a[k]), load(sums + j)), sums + j);
    }
  }
}

/// Takes the dot product of `a` with each column.
template <class Stored>
HWY_NOINLINE void gemv_column_major(const float* a, const GemvMatrix<Stored>& b, float* sums) {
  constexpr int kStep = kLanes<float>;
  constexpr int kColumns = 4;  // Read together, with two accumulators each.
  const F32 d;
  const int whole = b.depth & -(2 * kStep);
  for (int j = 0; j < b.columns; j += kColumns) {
    const Stored* columns[kColumns];
    Floats even[kColumns];
    Floats odd[kColumns];
    for (int i = 0; i < kColumns; ++i) {
      columns[i] = b.start + std::min(j + i, b.columns - 1) * b.pitch;
      even[i] = odd[i] = zero(d);
    }
    for (int k = 0; k < whole; k += 2 * kStep) {
      for (int i = 0; i < kColumns; ++i) {
        even[i] = multiply_add(load_as<float>(columns[i] + k), load(a + k), even[i]);
        odd[i] = multiply_add(load_as<float>(columns[i] + k + kStep), load(a + k + kStep), odd[i]);
      }
    }
    for (int i = 0; i < kColumns; ++i) {
      float sum = hn::ReduceSum(d, even[i] + odd[i]);
      for (int k = whole; k < b.depth; ++k) sum += convert<float>(columns[i][k]) * a[k];
      sums[j + i] = sum;
    }
  }
}

}  // namespace tw::cpu
