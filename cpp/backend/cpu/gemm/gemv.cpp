// GEMV: a row times a matrix, as in decoding a token. Each element of the matrix is used once, so it is not packed.
#include "backend/cpu/gemm/epilogue.h"
#include "backend/cpu/gemm/products.h"
#include "backend/cpu/simd/vector_math.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {
namespace {

constexpr int kStep = kLanes<float>;
/// Rows or columns of the matrix read together: enough streams to keep memory busy.
constexpr int kRows = 8;
constexpr int kColumns = 4;
constexpr int kMaxColumns = BlockEpilogue<float>::kMaxColumns;

struct Matrix {
  const float* start;
  ptrdiff_t pitch;  ///< The distance between rows if it is row-major, and otherwise between columns.
  int depth;
  int columns;
};

/// Sums the matrix's rows, weighted by `a`. It writes whole vectors.
HWY_NOINLINE void gemv_row_major(const float* a, const Matrix& b, float* sums) {
  const F32 d;
  const int columns = b.columns;
  std::fill_n(sums, round_up(columns, kStep), 0);
  int k = 0;
  for (; k + kRows <= b.depth; k += kRows) {
    const float* rows[kRows];
    Floats factors[kRows];
    for (int i = 0; i < kRows; ++i) {
      rows[i] = b.start + (k + i) * b.pitch;
      factors[i] = splat(d, a[k + i]);
    }
    for (int j = 0; j < columns; j += kStep) {
      Floats sum = load(sums + j);
      for (int i = 0; i < kRows; ++i) sum = multiply_add(load(rows[i] + j), factors[i], sum);
      store<float>(sum, sums + j);
    }
  }
  for (; k < b.depth; ++k) {
    for (int j = 0; j < columns; j += kStep) {
      store<float>(multiply_add(load(b.start + k * b.pitch + j), splat(d, a[k]), load(sums + j)), sums + j);
    }
  }
}

/// Takes the dot product of `a` with each column.
HWY_NOINLINE void gemv_column_major(const float* a, const Matrix& b, float* sums) {
  const F32 d;
  const int whole = b.depth & -(2 * kStep);
  for (int j = 0; j < b.columns; j += kColumns) {
    const float* columns[kColumns];
    Floats even[kColumns];
    Floats odd[kColumns];
    for (int i = 0; i < kColumns; ++i) {
      columns[i] = b.start + std::min(j + i, b.columns - 1) * b.pitch;
      even[i] = odd[i] = zero(d);
    }
    for (int k = 0; k < whole; k += 2 * kStep) {
      for (int i = 0; i < kColumns; ++i) {
        even[i] = multiply_add(load(columns[i] + k), load(a + k), even[i]);
        odd[i] = multiply_add(load(columns[i] + k + kStep), load(a + k + kStep), odd[i]);
      }
    }
    for (int i = 0; i < kColumns; ++i) {
      float sum = hn::ReduceSum(d, even[i] + odd[i]);
      for (int k = whole; k < b.depth; ++k) sum += columns[i][k] * a[k];
      sums[j + i] = sum;
    }
  }
}

}  // namespace

bool try_gemv(const Contraction& product) {
  if (product.out.dtype() != DType::Float32 || numel(product.rows()) != 1) return false;
  const MatrixAxes a(product.a, product.batch_rank, product.depth_start());
  const MatrixAxes b(product.b, product.batch_rank);
  const bool is_row_major = b.columns.step() == 1 && b.columns.size() > 1;
  if (a.columns.shape.size() > 1 || a.columns.step() != 1 || b.rows.shape.size() > 1) return false;
  if (!is_row_major && b.rows.step() != 1) return false;

  // Long rows stream best, so the columns are cut only as finely as the threads need.
  constexpr int64_t kWidest = 4096;
  const int64_t columns = b.columns.size();
  const auto depth = static_cast<int>(a.columns.size());
  const int64_t parts = round_up(ceil_div(columns, kWidest), ceil_div(thread_count(), a.batch.size()));
  const int64_t width = round_up(ceil_div(columns, parts), 4 * kStep);
  const int64_t blocks = ceil_div(columns, width);
  const BlockEpilogue<float> epilogue(product.epilogue, product.out, product.batch_rank);
  parallel_ranges(a.batch.size() * blocks, width * depth, [&](int64_t begin, int64_t end, Scratch& scratch) {
    float* sums = scratch.as<std::array<float, kWidest>>().data();
    for (int64_t task = begin; task < end; ++task) {
      const int64_t batch = task / blocks;
      const int64_t column = task % blocks * width;
      const Matrix block{product.b.data<float>() + b.batch.offset(batch) + column * b.columns.step(),
                         static_cast<ptrdiff_t>(is_row_major ? b.rows.step() : b.columns.step()), depth,
                         static_cast<int>(std::min(width, columns - column))};
      (is_row_major ? gemv_row_major : gemv_column_major)(product.a.data<float>() + a.batch.offset(batch), block, sums);
      for (int j = 0; j < block.columns; j += kMaxColumns) {
        const int count = std::min(kMaxColumns, block.columns - j);
        epilogue({batch, 0, 1, column + j, count}, sums + j, static_cast<int>(round_up(count, kStep)));
      }
    }
  });
  return true;
}

}  // namespace tw::cpu
