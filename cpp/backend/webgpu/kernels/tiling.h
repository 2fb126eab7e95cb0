// Chooses the kernel, the tile and the split-K of a product. The choice depends on the sizes alone, so sums have the
// same order on every GPU. No tile needs more than WebGPU's default 256 threads and 16 KB of shared memory.
#pragma once

#include "core/shape.h"

namespace tw::webgpu {

struct ProductSize {
  int64_t batches;
  int64_t rows;
  int64_t columns;
  int64_t depth;

  int64_t outputs() const { return batches * rows * columns; }
};

struct Tiling {
  /// Each is a file of wgsl/.
  enum class Kernel : uint8_t { SmallGemm, Gemv, Gemm };

  Kernel kernel = Kernel::Gemm;
  int threads = 64;
  int rows = 1;  ///< Of a tile.
  int columns = 4;
  int64_t part_depth = 1;
  int64_t parts = 1;

  /// `may_be_small` says whether the operands can be read an element at a time, as the small kernel reads them.
  Tiling(const ProductSize& size, bool may_be_small);

  int64_t tiles(const ProductSize& size) const {
    return size.batches * ceil_div(size.rows, rows) * ceil_div(size.columns, columns);
  }
};

}  // namespace tw::webgpu
