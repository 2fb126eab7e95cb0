// For kernels that make several passes over one contiguous float32 row while it is in the cache.
#pragma once

#include <functional>

#include "backend/cpu/simd/reduction.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {

/// Whether [outer, size, inner] is such rows. Longer rows leave the cache, and are better shared among threads.
inline bool has_short_rows(const View& input) {
  return input.dtype() == DType::Float32 && input.shape[2] == 1 && input.shape[1] <= 1 << 16;
}

/// Calls `body(row, its values, their number)` for each row, in parallel.
template <class Body>
void for_each_row(const View& input, const Body& body) {
  parallel_ranges(input.shape[0], 2 * input.shape[1], [&](int64_t begin, int64_t end, Scratch&) {
    for (int64_t row = begin; row < end; ++row)
      body(row, input.data<float>() + row * input.shape[1], static_cast<int>(input.shape[1]));
  });
}

/// Writes `function(i)`, the vector at position `i`, along a row. It is not inlined, so that the loop has all the
/// registers.
template <class Function>
HWY_NOINLINE HWY_FLATTEN void write_row(float* to, int size, Function function) {
  const int whole = size & -kLanes<float>;
  for (int i = 0; i < whole; i += kLanes<float>) store<float>(function(i), to + i);
  if (whole < size) hn::StoreN(function(whole), F32(), to + whole, size - whole);
}

/// Rows are summed in blocks of this many elements, which bounds the rounding error as pairwise summation does.
inline constexpr int kSummationBlock = 1024;

inline float sum_row(const float* values, int size) {
  float sum = reduce_run(std::plus(), values, std::min(kSummationBlock, size));
  for (int start = kSummationBlock; start < size; start += kSummationBlock) {
    sum += reduce_run(std::plus(), values + start, std::min(kSummationBlock, size - start));
  }
  return sum;
}

}  // namespace tw::cpu
