#include "backend/webgpu/kernels/tiling.h"

namespace tw::webgpu {

Tiling::Tiling(const ProductSize& size, bool may_be_small) {
  const bool has_little_work = size.outputs() * size.depth < 1 << 18 && size.depth <= 128;
  const bool has_tiny_matrices = size.rows * size.columns <= 64 && size.depth <= 32;
  if (may_be_small && (has_little_work || has_tiny_matrices)) {
    kernel = Kernel::SmallGemm;
    return;
  }

  if (size.rows <= 4 && size.depth >= 64) {
    kernel = Kernel::Gemv;
    threads = 256;
    columns = 16;
  } else {
    // A larger tile reads less for each multiply-add. It pays if there are enough of them, and if it computes at most
    // `most_percent` of the outputs, padding included, that tiles of half its side would.
    const auto padded_outputs = [&](int side) { return round_up(size.rows, side) * round_up(size.columns, side); };
    const auto try_tile = [&](int side, int64_t fewest, int64_t most_percent) {
      rows = columns = side;
      return tiles(size) >= fewest && 100 * padded_outputs(side) <= most_percent * padded_outputs(side / 2);
    };
    if (try_tile(128, 192, 115) || try_tile(64, 32, 150)) {
      threads = 256;
    } else {
      rows = columns = 32;
    }
  }

  // Split-K gives a small output enough threads to fill a large GPU. Each part costs a write and a read of the output.
  constexpr int64_t kThreadsToFill = 1 << 16;
  const int64_t least_depth = kernel == Kernel::Gemv ? 4096 : 128;
  const int64_t wanted = std::min(kThreadsToFill / (tiles(size) * threads), size.depth / least_depth);
  part_depth = std::max<int64_t>(round_up(ceil_div(size.depth, std::clamp<int64_t>(wanted, 1, 256)), 32), 1);
  parts = std::max<int64_t>(ceil_div(size.depth, part_depth), 1);
}

}  // namespace tw::webgpu
