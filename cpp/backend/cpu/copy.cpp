#include "backend/cpu/copy.h"

#include "backend/cpu/simd/transpose.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {
namespace {

/// A copy whose source and destination are both contiguous along the last dimension.
template <class T>
void copy_rows(const Map& command, const AccessPlan& plan) {
  const T* const source = command.inputs[0].data<T>();
  T* const target = command.out.data<T>();
  parallel_ranges(numel(plan.shape), 1, [&](int64_t begin, int64_t end, Scratch&) {
    StridedIterator from(plan.shape, plan.strides[0], begin);
    StridedIterator to(plan.shape, plan.strides[1], begin);
    while (begin < end) {
      const int64_t count = std::min(from.run(), end - begin);
      copy_run(source + from.offset(), target + to.offset(), static_cast<ptrdiff_t>(count));
      from.advance(count);
      to.advance(count);
      begin += count;
    }
  });
}

/// `transpose_plane` in tiles. A tile has few enough rows for their cache lines to stay in L1, and the tiles below it
/// come soon enough to find the source's lines and pages still at hand.
template <class T>
void transpose_strip(const T* from, ptrdiff_t from_stride, T* to, ptrdiff_t to_stride, int rows, int columns) {
  constexpr int kTileRows = 16;
  constexpr int kTileColumns = 64;
  for (int column = 0; column < columns; column += kTileColumns) {
    for (int row = 0; row < rows; row += kTileRows) {
      transpose_plane(from + column * from_stride + row, from_stride, to + row * to_stride + column, to_stride,
                      std::min(kTileRows, rows - row), std::min(kTileColumns, columns - column));
    }
  }
}

/// A copy whose source is contiguous along `row_dim`, and whose destination along the last dimension.
template <class T>
void transposing_copy(const Map& command, const AccessPlan& plan, int row_dim) {
  constexpr int kStripRows = 64;
  const Dims& from_strides = plan.strides[0];
  const Dims& to_strides = plan.strides[1];
  const int64_t rows = plan.shape[row_dim];
  const Dims strips = plan.shape.with(row_dim, ceil_div(rows, kStripRows)).with(plan.shape.size() - 1, 1);
  const Dims from_steps = from_strides.with(row_dim, kStripRows);
  const Dims to_steps = to_strides.with(row_dim, to_strides[row_dim] * kStripRows);
  const Dims row_steps = Dims::filled(strips.size(), 0).with(row_dim, kStripRows);
  parallel_ranges(numel(strips), kStripRows * plan.shape.back(), [&](int64_t begin, int64_t end, Scratch&) {
    StridedIterator from(strips, from_steps, begin);
    StridedIterator to(strips, to_steps, begin);
    StridedIterator row(strips, row_steps, begin);
    for (int64_t strip = begin; strip < end; ++strip, from.advance(), to.advance(), row.advance()) {
      transpose_strip(command.inputs[0].data<T>() + from.offset(), from_strides.back(),
                      command.out.data<T>() + to.offset(), to_strides[row_dim],
                      static_cast<int>(std::min<int64_t>(kStripRows, rows - row.offset())),
                      static_cast<int>(plan.shape.back()));
    }
  });
}

}  // namespace

bool try_copy(const Map& command, const AccessPlan& plan) {
  const DType dtype = command.out.dtype();
  const bool is_copy = command.expression.size() == 1 && command.inputs.size() == 1 &&
                       command.inputs[0].dtype() == dtype && command.compute == dtype;
  if (!is_copy || plan.strides[1].back() != 1) return false;
  const Dims& strides = plan.strides[0];
  if (strides.back() == 1) {
    (item_size(dtype) == 4 ? copy_rows<float> : copy_rows<double>)(command, plan);
    return true;
  }
  const auto row_dim = static_cast<int>(std::ranges::find(strides, 1) - strides.begin());
  if (row_dim == strides.size() || strides.back() == 0) return false;
  (item_size(dtype) == 4 ? transposing_copy<float> : transposing_copy<double>)(command, plan, row_dim);
  return true;
}

}  // namespace tw::cpu
