// GEMV: a row times a matrix, as in decoding a token. Each element of the matrix is used once, so it is not packed.
#include "backend/cpu/gemm/epilogue.h"
#include "backend/cpu/gemm/gemv_kernels.h"
#include "backend/cpu/gemm/products.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {
namespace {

constexpr int kStep = kLanes<float>;
constexpr int kMaxColumns = BlockEpilogue<float>::kMaxColumns;

}  // namespace

bool try_gemv(const Contraction& product) {
  if (product.out.dtype() != DType::Float32 || numel(product.rows()) != 1) return false;
  const MatrixAxes a(product.a, product.batch_rank, product.depth_start());
  const MatrixAxes b(product.b, product.batch_rank);
  const bool is_row_major = b.columns.step() == 1 && b.columns.size() > 1;
  if (a.columns.shape.size() > 1 || a.columns.step() != 1 || b.rows.shape.size() > 1) return false;
  if (!is_row_major && b.rows.step() != 1) return false;

  // Long rows stream best, so the columns are cut only as finely as the threads need.
  constexpr int64_t kWidest = 16384;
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
      const auto block_columns = static_cast<int>(std::min(width, columns - column));
      visit_float32_storage(product.b.dtype(), [&]<class Stored>(Stored) {
        const GemvMatrix<Stored> block{product.b.data<Stored>() + b.batch.offset(batch) + column * b.columns.step(),
                                       static_cast<ptrdiff_t>(is_row_major ? b.rows.step() : b.columns.step()), depth,
                                       block_columns};
        const float* row = product.a.data<float>() + a.batch.offset(batch);
        is_row_major ? gemv_row_major(row, block, sums) : gemv_column_major(row, block, sums);
      });
      for (int j = 0; j < block_columns; j += kMaxColumns) {
        const int count = std::min(kMaxColumns, block_columns - j);
        epilogue({batch, 0, 1, column + j, count}, sums + j, static_cast<int>(round_up(count, kStep)));
      }
    }
  });
  return true;
}

}  // namespace tw::cpu
