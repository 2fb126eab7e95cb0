// Running sums and products. Those of float32 are kept in float64, as PyTorch's are: in float32, each step's rounding
// error would add up, and a sum would stop growing at 2^24 times its terms.
#include <functional>

#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/reduction.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {
namespace {

template <class T, class Combine>
void scan(const View& values, Combine combine) {
  const auto size = static_cast<int>(values.shape[1]);
  const auto inner = static_cast<int>(values.shape[2]);
  parallel_ranges(values.shape[0], int64_t{size} * inner, [&](int64_t begin, int64_t end, Scratch&) {
    for (int64_t outer = begin; outer < end; ++outer) {
      T* row = values.data<T>() + outer * size * inner;
      for (int position = 1; position < size; ++position, row += inner) combine_into(combine, row + inner, row, inner);
    }
  });
}

/// Columns that are scanned together, whose totals stay in L1 while the rows stream past.
constexpr int kStrip = 2048;

/// Scans one column on from `total`, and gives the new total.
template <class Combine>
double scan_column(Combine combine, float* values, ptrdiff_t stride, int size, double total) {
  for (int i = 0; i < size; ++i, values += stride) *values = static_cast<float>(total = combine(total, *values));
  return total;
}

/// Carries `totals` down `count` rows of `width` columns, four columns at a time.
template <class Combine>
HWY_NOINLINE void scan_rows(Combine combine, float* values, ptrdiff_t stride, int count, int width, double* totals) {
  const hn::Half<F32> half;
  int j = 0;
  for (; j + 4 <= width; j += 4) {
    Doubles lower = load(totals + j);
    Doubles upper = load(totals + j + 2);
    float* at = values + j;
    for (int i = 0; i < count; ++i, at += stride) {
      lower = combine(lower, load_widened(at));
      upper = combine(upper, load_widened(at + 2));
      store<float>(hn::Combine(F32(), hn::DemoteTo(half, upper), hn::DemoteTo(half, lower)), at);
    }
    store<double>(lower, totals + j);
    store<double>(upper, totals + j + 2);
  }
  for (; j < width; ++j) totals[j] = scan_column(combine, values + j, stride, count, totals[j]);
}

template <class Combine>
void scan_in_float64(const View& values, Combine combine, double identity) {
  const auto size = static_cast<int>(values.shape[1]);
  const auto inner = static_cast<int>(values.shape[2]);
  if (inner == 1) {
    return parallel_ranges(values.shape[0], size, [&](int64_t begin, int64_t end, Scratch&) {
      for (float* row = values.data<float>() + begin * size; begin < end; ++begin, row += size) {
        scan_column(combine, row, 1, size, identity);
      }
    });
  }
  const auto strips = static_cast<uint32_t>(ceil_div(inner, kStrip));
  // Totals stay in registers for this many rows. More rows of a wide tensor would evict each other from the cache.
  const int rows = std::max(4, kStrip / inner);
  const int64_t cost = int64_t{size} * std::min(inner, kStrip);
  parallel_ranges(values.shape[0] * strips, cost, [&](int64_t begin, int64_t end, Scratch& scratch) {
    auto& totals = scratch.as<std::array<double, kStrip>>();
    for (auto item = static_cast<uint32_t>(begin); item < end; ++item) {
      const auto column = static_cast<int>(item % strips * kStrip);
      const int width = std::min(kStrip, inner - column);
      float* strip = values.data<float>() + size_t{item / strips} * size * inner + column;
      std::fill_n(totals.data(), width, identity);
      for (int row = 0; row < size; row += rows) {
        scan_rows(combine, strip + ptrdiff_t{row} * inner, inner, std::min(rows, size - row), width, totals.data());
      }
    }
  });
}

}  // namespace

void run(const Scan& command) {
  const auto& [reduction, out] = command;
  if (out.dtype() == DType::Float32) {
    if (reduction == Reduction::Sum) return scan_in_float64(out, std::plus(), 0);
    return scan_in_float64(out, std::multiplies(), 1);
  }
  visit_compute_type(out.dtype(), [&]<class T>(T) {
    if constexpr (!std::is_same_v<T, float>) {
      reduction == Reduction::Sum ? scan<T>(out, std::plus()) : scan<T>(out, std::multiplies());
    }
  });
}

}  // namespace tw::cpu
