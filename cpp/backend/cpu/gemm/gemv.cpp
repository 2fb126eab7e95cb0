// GEMV: a row times a matrix, as in decoding a token. Each element of the matrix is used once, so it is not packed.
#include <bit>

#include "backend/cpu/gemm/epilogue.h"
#include "backend/cpu/gemm/gemv_kernels.h"
#include "backend/cpu/gemm/products.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {
namespace {

constexpr int kStep = kLanes<float>;
constexpr int64_t kWidest = 16384;

/// Threads share a narrow row-major matrix by its rows (split-K), because strips of less than a page or so defeat the
/// prefetcher. The number of parts depends on the shape alone, so the sums do not depend on the thread count.
int depth_parts(int64_t depth, int64_t columns) {
  constexpr int64_t kNarrow = 8192;
  constexpr int64_t kMostParts = 16;
  constexpr int64_t kFewestRows = 32;
  const int64_t parts = columns < kNarrow ? std::min(depth * columns / kTaskCost, depth / kFewestRows) : 1;
  return static_cast<int>(std::bit_floor<uint32_t>(std::clamp<int64_t>(parts, 1, kMostParts)));
}

/// Multiplies each part of the depth in a task of its own, and then adds up their sums.
void split_k(const Contraction& product, int depth, ptrdiff_t pitch, int parts, const BlockEpilogue<float>& epilogue) {
  const auto columns = static_cast<int>(product.columns());
  constexpr int kCacheLine = 16;
  const auto width = static_cast<int>(round_up(columns, kCacheLine) + kCacheLine);
  const View partial = View::empty({parts, width}, DType::Float32, Device::Cpu);
  float* sums = partial.data<float>();
  parallel_tasks(parts, int64_t{depth} * columns / parts, [&](int part, Scratch&) {
    const auto start_of = [&](int64_t index) { return static_cast<int>(index * depth / parts); };
    const int k = start_of(part);
    visit_float32_storage(product.b.dtype(), [&]<class Stored>(Stored) {
      const GemvMatrix<Stored> rows{product.b.data<Stored>() + k * pitch, pitch, start_of(part + 1) - k, columns};
      gemv_row_major(product.a.data<float>() + k, rows, sums + part * width);
    });
  });
  for (int j = 0; j < columns; j += kStep) {
    Floats total = load(sums + j);
    for (int part = 1; part < parts; ++part) total = total + load(sums + part * width + j);
    store<float>(total, sums + j);
  }
  finish_row(epilogue, {0, 0, 1, 0, columns}, sums);
}

}  // namespace

bool try_gemv(const Contraction& product) {
  if (product.out.dtype() != DType::Float32 || numel(product.rows()) != 1) return false;
  const MatrixAxes a(product.a, product.batch_rank, product.depth_start());
  const MatrixAxes b(product.b, product.batch_rank);
  const bool is_row_major = b.columns.step() == 1 && b.columns.size() > 1;
  if (a.columns.shape.size() > 1 || a.columns.step() != 1 || b.rows.shape.size() > 1) return false;
  if (!is_row_major && b.rows.step() != 1) return false;

  const int64_t columns = b.columns.size();
  const auto depth = static_cast<int>(a.columns.size());
  const auto pitch = static_cast<ptrdiff_t>(is_row_major ? b.rows.step() : b.columns.step());
  const BlockEpilogue<float> epilogue(product.epilogue, product.out, product.batch_rank);
  if (const int parts = is_row_major && a.batch.size() == 1 ? depth_parts(depth, columns) : 1; parts > 1) {
    split_k(product, depth, pitch, parts, epilogue);
    return true;
  }

  // Long rows stream best, so the columns are cut only as finely as the threads need.
  const int64_t parts = round_up(ceil_div(columns, kWidest), ceil_div(thread_count(), a.batch.size()));
  const int64_t width = round_up(ceil_div(columns, parts), 4 * kStep);
  const int64_t blocks = ceil_div(columns, width);
  parallel_ranges(a.batch.size() * blocks, width * depth, [&](int64_t begin, int64_t end, Scratch& scratch) {
    float* sums = scratch.as<std::array<float, kWidest>>().data();
    for (int64_t task = begin; task < end; ++task) {
      const int64_t batch = task / blocks;
      const int64_t column = task % blocks * width;
      const auto block_columns = static_cast<int>(std::min(width, columns - column));
      visit_float32_storage(product.b.dtype(), [&]<class Stored>(Stored) {
        const GemvMatrix<Stored> block{product.b.data<Stored>() + b.batch.offset(batch) + column * b.columns.step(),
                                       pitch, depth, block_columns};
        const float* row = product.a.data<float>() + a.batch.offset(batch);
        is_row_major ? gemv_row_major(row, block, sums) : gemv_column_major(row, block, sums);
      });
      finish_row(epilogue, {batch, 0, 1, column, block_columns}, sums);
    }
  });
  return true;
}

}  // namespace tw::cpu
