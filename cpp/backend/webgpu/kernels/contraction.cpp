// Matrix products, dense and quantised: the choice of kernel, of tile and of split-K.
#include "backend/webgpu/kernels/kernels.h"
#include "core/access_plan.h"
#include "core/backend.h"
#include "wgsl/sources.h"

namespace tw::webgpu {
namespace {

struct ProductSize {
  int64_t batches;
  int64_t rows;
  int64_t columns;
  int64_t depth;

  int64_t work() const { return batches * rows * columns * depth; }
  int64_t tiles(int64_t tile_rows, int64_t tile_columns) const {
    return batches * ceil_div(rows, tile_rows) * ceil_div(columns, tile_columns);
  }
};

/// Below this many multiply-adds, all products share one pipeline, since compiling another would cost more than it
/// saves.
constexpr int64_t kWorkToSpecialise = 1 << 16;

/// The kernel for a product. No tile needs more than WebGPU's default 256 threads and 16 KB of shared memory. The
/// choice depends on the sizes alone, so sums have the same order on every GPU.
struct Tiling {
  static constexpr int kGemvColumnQuads = 4;

  bool is_gemv = false;
  int side = 8;    ///< Threads along each side of a GEMM's workgroup.
  int blocks = 1;  ///< 4 × 4 blocks along each side of a thread's share.
  int64_t workgroups;
  int64_t part_depth;
  int64_t parts;

  explicit Tiling(const ProductSize& size) {
    // A larger tile reads less for each multiply-add, as long as it is mostly filled and there are enough of them.
    const auto suits = [&](int64_t tile, int64_t fewest) {
      const int64_t tiles = size.tiles(tile, tile);
      return tiles >= fewest && 10 * size.batches * size.rows * size.columns >= 7 * tiles * tile * tile;
    };
    is_gemv = size.rows <= 4 && size.depth >= 64 && size.work() >= kWorkToSpecialise;
    if (!is_gemv && size.work() >= kWorkToSpecialise) {
      if (suits(128, 192)) blocks = 2;
      if (blocks == 2 || suits(64, 32)) side = 16;
    }
    const int64_t tile = int64_t{4} * side * blocks;
    const int64_t tiles = is_gemv ? size.tiles(1, int64_t{4} * kGemvColumnQuads) : size.tiles(tile, tile);

    // Split-K gives a small output enough threads to fill a large GPU. Each part costs a write and a read of the
    // output.
    constexpr int64_t kThreadsToFill = 1 << 16;
    const int64_t least_depth = is_gemv ? 4096 : 128;
    const int64_t wanted = std::min(kThreadsToFill / (tiles * threads()), size.depth / least_depth);
    part_depth = std::max<int64_t>(round_up(ceil_div(size.depth, std::clamp<int64_t>(wanted, 1, 256)), 32), 1);
    parts = std::max<int64_t>(ceil_div(size.depth, part_depth), 1);
    workgroups = tiles * parts;
  }

  int threads() const { return is_gemv ? Shader::kThreads : side * side; }
};

/// The names that wgsl/strided_blocks.wgsl gives to an operand's arguments.
struct BlockNames {
  const char *operand, *runs_along_depth, *lane_axes, *depth_axes, *depth_stride, *layout, *has_flat_depth, *is_clipped;
  const char *top, *left, *height, *width;
};

#define TW_BLOCK_NAMES(x)           \
  BlockNames{x,                     \
             x "_runs_along_depth", \
             x "_lane_axes",        \
             x "_depth_axes",       \
             x "_depth_stride",     \
             x "_layout",           \
             x "_has_flat_depth",   \
             x "_is_clipped",       \
             x "_top",              \
             x "_left",             \
             x "_height",           \
             x "_width"}
constexpr BlockNames kANames = TW_BLOCK_NAMES("a");
constexpr BlockNames kBNames = TW_BLOCK_NAMES("b");
#undef TW_BLOCK_NAMES

/// A run of a view's dimensions.
struct DimRange {
  int start;
  int stop;

  Dims of(const Dims& dims) const { return dims.slice(start, stop); }
};

void add_strided_blocks(Shader& shader, const BlockNames& names, const View& view, DimRange lanes, DimRange depth,
                        std::span<const WindowBounds> bounds = {}) {
  enum Layout : uint8_t { kAlongDepth, kAlongLanes, kScattered };
  Layout layout = kScattered;
  if (has_quads_along(view, lanes.stop - 1) && bounds.empty()) layout = kAlongLanes;
  if (has_quads_along(view, depth.stop - 1)) layout = kAlongDepth;

  const WindowBounds unbounded{Dims::filled(view.rank(), 0), 0, 1};
  const WindowBounds& y = bounds.empty() ? unbounded : bounds[0];
  const WindowBounds& x = bounds.size() < 2 ? unbounded : bounds[1];
  const Axis flat_depth(view, depth.start, depth.stop);
  shader.quad_input(names.operand, view).variant(names.layout, layout).variant(names.is_clipped, !bounds.empty());
  shader.variant(names.has_flat_depth, flat_depth.shape.size() == 1 && bounds.empty());
  shader.axes(names.lane_axes, lanes.of(view.shape),
              {lanes.of(view.strides), lanes.of(y.strides), lanes.of(x.strides)});
  shader.axes(names.depth_axes, depth.of(view.shape),
              {depth.of(view.strides), depth.of(y.strides), depth.of(x.strides)});
  shader.argument(names.depth_stride, flat_depth.step());
  shader.argument(names.runs_along_depth, std::abs(flat_depth.step()) <= Axis(view, lanes.start, lanes.stop).step());
  shader.argument(names.top, y.start).argument(names.height, y.extent);
  shader.argument(names.left, x.start).argument(names.width, x.extent);
  shader.code(names.operand, [&names] { return gpu::fill_template(wgsl::strided_blocks, {{"$name", names.operand}}); });
}

/// `add_operands` gives the shader `batch_axes`, and the functions that read A and B in blocks.
void multiply(const ProductSize& size, const Epilogue& epilogue, const View& out,
              const std::function<void(Shader&)>& add_operands) {
  const Tiling tiling(size);
  Shader shader(tiling.is_gemv ? "gemv" : "gemm", tiling.is_gemv ? wgsl::gemv : wgsl::gemm, out.dtype(),
                tiling.threads());
  shader.include(wgsl::blocks).specialise(size.work() >= kWorkToSpecialise);
  shader.constant("SIDE", tiling.side)
      .constant("BLOCKS", tiling.blocks)
      .constant("COLUMN_QUADS", Tiling::kGemvColumnQuads);
  shader.argument("batches", size.batches).argument("rows", size.rows).argument("columns", size.columns);
  shader.argument("depth", size.depth).argument("part_depth", tiling.part_depth);
  add_operands(shader);

  const bool is_split = tiling.parts > 1;
  const View target =
      is_split ? View::empty({tiling.parts * size.batches * size.rows, size.columns}, out.dtype(), out.device()) : out;
  add_epilogue(shader, is_split ? Epilogue() : epilogue, target);
  shader.argument("has_adjacent_rows", target.strides.back() != 1 || size.columns == 1).launch(tiling.workgroups);
  if (!is_split) return;

  Shader sum("split_k_sum", wgsl::split_k_sum, out.dtype());
  sum.input("partial_products", target).argument("parts", tiling.parts).argument("columns", size.columns);
  add_epilogue(sum, epilogue, out);
  sum.launch_over(out.numel(), 4);
}

/// A convolution's weights with their input channels adjacent, so that they are read in quads. The copy is cached.
View readable_filter(const Contraction& product) {
  const View& b = product.b;
  const int channels = b.rank() - 2;
  const bool would_have_quads = product.depth().size() > 1 && b.shape[channels] % 4 == 0;
  if (!product.b_is_weight || !would_have_quads || has_quads_along(b, channels)) return b;
  const Dims order =
      Dims::iota(product.batch_rank) + Dims{b.rank() - 1} + Dims::iota(b.rank() - 1).from(product.batch_rank);
  const auto pack = [&] {
    const View packed = View::empty(b.shape, order, b.dtype(), b.device());
    copy(b, packed);
    return packed.storage;
  };
  return {b.storage->packed(b.offset, b.shape, b.strides, 0, pack), 0, b.shape, strides_in_order(b.shape, order)};
}

}  // namespace

void contract(const Contraction& product) {
  const View& a = product.a;
  const View b = readable_filter(product);
  const int batch_rank = product.batch_rank;
  const ProductSize size{numel(product.batch()), numel(product.rows()), product.columns(), numel(product.depth())};
  if (product.out.numel() == 0) return;
  multiply(size, product.epilogue, product.out, [&](Shader& shader) {
    shader.axes("batch_axes", product.batch(), {a.strides.first(batch_rank), b.strides.first(batch_rank)});
    add_strided_blocks(shader, kANames, a, {batch_rank, product.depth_start()}, {product.depth_start(), a.rank()},
                       product.a_bounds);
    add_strided_blocks(shader, kBNames, b, {b.rank() - 1, b.rank()}, {batch_rank, b.rank() - 1});
  });
}

void run(const QuantizedGemm& command) {
  const QuantizedMatrix& weight = command.weight;
  const ProductSize size{1, command.a.shape[0], weight.rows(), weight.columns()};
  multiply(size, command.epilogue, command.out, [&](Shader& shader) {
    add_strided_blocks(shader.axes("batch_axes", {}, {}), kANames, command.a, {0, 1}, {1, 2});
    shader.include(wgsl::quantized_blocks).constant("BITS", weight.bits).argument("b_runs_along_depth", 1);
    shader.input("codes", weight.codes, DType::UInt32).input("scales", weight.scales).input("offsets", weight.offsets);
    shader.argument("group_size", size.depth > 0 ? weight.group_size() : 1);
  });
}

}  // namespace tw::webgpu
