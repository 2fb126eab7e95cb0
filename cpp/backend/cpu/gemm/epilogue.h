#pragma once

#include <array>
#include <optional>

#include "backend/cpu/gemm/tile_epilogue.h"
#include "core/access_plan.h"
#include "core/commands.h"

namespace tw::cpu {

/// A batch of matrices whose three indices may each span several of a view's dimensions.
struct MatrixAxes {
  Axis batch;
  Axis rows;
  Axis columns;

  MatrixAxes(const View& view, int batch_rank, int first_column_dim)
      : batch(view, 0, batch_rank),
        rows(view, batch_rank, first_column_dim),
        columns(view, first_column_dim, view.rank()) {}
  MatrixAxes(const View& view, int batch_rank) : MatrixAxes(view, batch_rank, view.rank() - 1) {}
};

/// Part of a [batch, rows, columns] output.
struct OutputBlock {
  int64_t batch;
  int64_t row;
  int rows;
  int64_t column;
  int columns;
};

/// Applies a product's epilogue to blocks of its output, while their sums are still in the cache, and writes them out.
template <class T>
class BlockEpilogue {
 public:
  static constexpr int kMaxColumns = 1024 / sizeof(T);

  /// `out` is [batch..., rows..., columns].
  BlockEpilogue(const Epilogue& epilogue, const View& out, int batch_rank);

  /// Room for contiguous copies of a block's bias, offset, scale and shift, for when they are strided.
  using ColumnBuffers = std::array<std::array<T, kMaxColumns>, 4>;

  /// The epilogue in a form that a kernel applies itself. That needs an activation that at most clamps, and a block of
  /// whole tiles whose rows are contiguous and evenly spaced.
  std::optional<TileEpilogue<T>> for_tiles(const OutputBlock& block, ColumnBuffers& buffers) const;

  /// Takes any block. `sums` has rows of `width` elements, a whole number of vectors, and is overwritten.
  void operator()(const OutputBlock& block, T* sums, int width) const;

 private:
  struct Bounds {
    T low;
    T high;
  };

  static std::optional<Bounds> bounds_of(const Expression& activation);
  const T* column_values(const View& view, const OutputBlock& block, T* buffer) const;
  TileEpilogue<T> without_rows(const OutputBlock& block, ColumnBuffers& buffers) const;
  void activate(T* sums, int count) const;
  void write_out(const OutputBlock& block, const T* sums, int width) const;

  const Epilogue& epilogue_;
  int batch_rank_;
  T* destination_;
  MatrixAxes out_;
  MatrixAxes addend_;
  /// Set if the activation is a clamp, as ReLU and ReLU6 are.
  std::optional<Bounds> bounds_;
};

/// Applies an epilogue to part of one row, however long.
inline void finish_row(const BlockEpilogue<float>& epilogue, const OutputBlock& part, float* sums) {
  constexpr int kMaxColumns = BlockEpilogue<float>::kMaxColumns;
  for (int j = 0; j < part.columns; j += kMaxColumns) {
    const int count = std::min(kMaxColumns, part.columns - j);
    epilogue({part.batch, part.row, 1, part.column + j, count}, sums + j,
             static_cast<int>(round_up(count, kLanes<float>)));
  }
}

}  // namespace tw::cpu
