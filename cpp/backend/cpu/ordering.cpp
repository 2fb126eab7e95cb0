#include <numeric>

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

/// A running float32 sum stops growing at 2^24 times its terms, so PyTorch keeps it in float64.
void scan_float_sums(const View& values) {
  const int64_t size = values.shape[1];
  parallel_ranges(values.shape[0], size, [&](int64_t begin, int64_t end, Scratch&) {
    for (float* row = values.data<float>() + begin * size; begin < end; ++begin, row += size) {
      std::inclusive_scan(row, row + size, row, std::plus<double>(), 0.0);
    }
  });
}

}  // namespace

void run(const Scan& command) {
  const auto& [reduction, out] = command;
  if (reduction == Reduction::Sum && out.dtype() == DType::Float32 && out.shape[2] == 1) return scan_float_sums(out);
  visit_compute_type(out.dtype(),
                     [&]<class T>(T) { visit_reduction<T>(reduction, [&](auto combine) { scan<T>(out, combine); }); });
}

}  // namespace tw::cpu
