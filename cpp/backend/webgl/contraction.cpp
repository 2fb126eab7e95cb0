#include <bit>

#include "backend/webgl/context.h"
#include "backend/webgl/draw.h"
#include "backend/webgl/kernels.h"
#include "backend/webgl/map.h"
#include "backend/webgl/texels.h"
#include "backend/webgl/texture_storage.h"
#include "core/backend.h"
#include "glsl/sources.h"
#include "lowering/decompose.h"

namespace tw::webgl {
namespace {

/// Which way an operand's texels run: along the depth, along its lanes (A's rows or B's columns), or neither. The
/// shader reads the first two at much the same cost, so transposes need no copy.
enum class Layout : uint8_t { AlongDepth, AlongLanes, Scattered };

Layout layout_of(const View& view, int depth_dim, int lane_dim) {
  if (has_texels_along(view, depth_dim)) return Layout::AlongDepth;
  return has_texels_along(view, lane_dim) ? Layout::AlongLanes : Layout::Scattered;
}

Layout b_layout_of(const View& b) { return layout_of(b, b.rank() - 2, b.rank() - 1); }

View readable_b(const Contraction& product) {
  // Neighbouring fragments read neighbouring columns. Having those side by side gains a tenth, which is worth the
  // memory of a copy for a convolution's weights, since they are small and read many times.
  const bool is_filter = product.b_is_weight && product.row_rank > 1;
  const Layout layout = b_layout_of(product.b);
  if (layout == Layout::AlongLanes || (layout == Layout::AlongDepth && !is_filter)) return product.b;
  return aligned_copy(product.b, product.b_is_weight);
}

/// Dimensions that A and B share, collapsed.
struct SharedDims {
  Dims shape;
  std::array<Dims, 2> strides;

  SharedDims(const View& a, int a_start, const View& b, int b_start, int count)
      : shape(a.shape.slice(a_start, a_start + count)),
        strides{a.strides.slice(a_start, a_start + count), b.strides.slice(b_start, b_start + count)} {
    collapse(shape, strides);
  }
};

/// Allocates the array texture that the shader draws its tiles to, as a view of out's shape.
View allocate_tiles(const Contraction& product, const Dims& rows, int64_t tiles) {
  const Context& gl = context();
  const int64_t side = gl.options.max_texture_size;
  const int64_t columns = ceil_div(product.columns(), 4);
  const int64_t all_tiles = numel(product.batch()) * tiles;
  // A narrow product folds several rows of tiles into one row of the texture, which keeps it near square.
  int64_t fold = 1;
  while (2 * fold * columns <= side && 2 * fold * fold * columns <= all_tiles) fold *= 2;
  const int shift = std::bit_width(static_cast<uint64_t>(columns - 1));
  const int64_t pitch = int64_t{4} << shift;
  check(ceil_div(all_tiles, fold) <= side && all_tiles * gl.tile_rows * pitch <= kMaxElements, kLimitExceeded,
        "a product of shape ", product.out.shape, " does not fit in this GPU's ", side, " by ", side, " textures");

  Dims strides = contiguous_strides(product.batch());
  for (int64_t& stride : strides) stride *= tiles * gl.tile_rows * pitch;
  for (const int64_t stride : contiguous_strides(rows)) strides.push_back(stride * pitch);
  strides.push_back(1);
  return {make_ref<TextureStorage>(product.out.dtype(), shift, all_tiles * gl.tile_rows,
                                   Tiling{static_cast<int>(columns), static_cast<int>(fold)}),
          0, product.out.shape, strides};
}

/// The width of a convolution's kernel, if the next row of A is the same as the next tap, and otherwise 1. A tile then
/// fetches each texel of A once for all of the taps, which for a 3 × 3 kernel saves two fetches in five.
int64_t shared_taps(const Contraction& product) {
  const View& a = product.a;
  const int row_dim = product.depth_start() - 1;
  const int tap_dim = a.rank() - 2;
  const bool slides = tap_dim > row_dim && a.strides[tap_dim] == a.strides[row_dim];
  // Tiles must then stay within a row of the image, and so are partly wasted.
  const bool fills_tiles = 4 * a.shape[row_dim] >= 3 * round_up(a.shape[row_dim], context().tile_rows);
  const bool has_whole_texels = has_texels_along(a, tap_dim + 1) && a.shape.back() % 4 == 0;
  const bool shares = slides && fills_tiles && has_whole_texels && context().tile_rows > 1;
  return shares ? std::max<int64_t>(a.shape[tap_dim], 1) : 1;
}

/// A small output with a deep sum has too few fragments to keep a GPU busy. Split-K moves factors of the depth to
/// the front of the batch, and the pass that applies the epilogue adds up the partial products.
Contraction split_k(Contraction product, bool shares_taps) {
  constexpr int64_t kFragmentsToFill = 1 << 13;
  // Each part costs a further write and read of the output.
  constexpr int64_t kMinPartDepth = 64;
  constexpr int64_t kMaxParts = 16;
  const int64_t fragments = ceil_div(product.out.numel(), int64_t{4} * context().tile_rows);
  int64_t wanted = std::min({kFragmentsToFill / fragments, numel(product.depth()) / kMinPartDepth, kMaxParts});
  for (int d = 0; d < product.depth().size() && wanted > 1 && product.a.rank() < kMaxRank;) {
    const int64_t size = product.depth()[d];
    const bool is_last = d + 1 == product.depth().size();
    int64_t parts = shares_taps && d + 2 == product.depth().size() ? 1 : std::min(wanted, size);
    while (parts > 1 && size % (is_last ? 4 * parts : parts) != 0) --parts;  // Runs must stay whole texels.
    const auto divide = [&](View& view, int dim) {
      view = view.split(dim, parts).move_dim(dim, 0);
      if (parts == size && !is_last) view = view.select(dim + 1, 0);
    };
    if (parts > 1) {
      divide(product.a, product.depth_start() + d);
      divide(product.b, product.batch_rank + d);
      product.out = product.out.expand(Dims{parts} + product.out.shape);
      ++product.batch_rank;
      wanted /= parts;
    }
    if (parts == 1 || parts < size) ++d;
  }
  return product;
}

/// The pass that gathers the tiles into flat storage, adding up their parts and applying the epilogue on the way.
void sum_and_apply_epilogue(const View& tiles, const Epilogue& epilogue, const View& out) {
  const int part_rank = tiles.rank() - out.rank();
  const int64_t parts = numel(tiles.shape.first(part_rank));
  Shader shader(glsl::map, out.dtype());
  shader.input("tiles", tiles)
      .size("PARTS", parts)
      .size("PART_TEXELS", parts > 1 ? tiles.strides[part_rank - 1] / 4 : 0);
  const View sums{tiles.storage, 0, out.shape, tiles.strides.from(part_rank)};
  draw_fused(shader, glsl::split_k_sum, 16 * parts, epilogue_as_map(epilogue, sums, out));
}

/// Products wider than a texture go a block of columns at a time.
void contract_in_blocks(const Contraction& product, int64_t width) {
  for (int64_t start = 0; start < product.columns(); start += width) {
    Contraction block = product;
    for (View* view : {&block.b, &block.out, &block.epilogue.bias, &block.epilogue.offset, &block.epilogue.scale,
                       &block.epilogue.shift, &block.epilogue.addend}) {
      if (*view) *view = view->slice(view->rank() - 1, start, std::min(width, product.columns() - start));
    }
    contract(block);
  }
}

void contract_in_tiles(const Contraction& whole) {
  const int64_t taps = shared_taps(whole);
  const Contraction product = split_k(whole, taps > 1);

  const int batch_rank = product.batch_rank;
  const int depth_start = product.depth_start();
  const auto a_layout_of = [&](const View& a) { return layout_of(a, a.rank() - 1, depth_start - 1); };

  // A copy of a convolution's overlapping windows would be many times the size of its input.
  const bool is_window = product.depth().size() > 1;
  View a = a_layout_of(product.a) == Layout::Scattered && !is_window ? aligned_copy(product.a, false) : product.a;
  View b = readable_b(product);
  const Layout a_layout = a_layout_of(a);
  const Layout b_layout = b_layout_of(b);

  Dims rows = product.rows();
  if (a_layout == Layout::AlongLanes) rows.back() = round_up(rows.back(), 4);
  if (taps > 1) rows.back() = round_up(rows.back(), context().tile_rows);
  const int64_t tile_count = ceil_div(numel(rows), context().tile_rows);
  const View tiles = allocate_tiles(product, rows, tile_count);

  const int64_t b_tap_texels = taps > 1 ? b.strides[b.rank() - 3] / 4 : 0;
  if (taps > 1) {
    a = a.select(a.rank() - 2, 0);
    b = b.select(b.rank() - 3, 0);
  }

  // The innermost loop runs over the last depth dimension alone unless that is one element, or the dimensions merge.
  const SharedDims batch(a, 0, b, 0, batch_rank);
  SharedDims depth(a, depth_start, b, batch_rank, a.rank() - depth_start);
  if (a.shape.back() == 1 && (a_layout == Layout::AlongDepth || b_layout == Layout::AlongDepth)) {
    for (Dims* dims : {&depth.shape, &depth.strides[0], &depth.strides[1]}) dims->push_back(1);
  }
  const int runs_rank = depth.shape.size() - 1;
  const auto step = [](Layout layout, int64_t stride) { return layout == Layout::AlongLanes ? stride / 4 : stride; };

  Shader shader(glsl::contraction, product.out.dtype());
  shader.include(glsl::tile_output).input("a", a).input("b", b);
  shader.define("ALONG_DEPTH", "0").define("ALONG_LANES", "1").define("SCATTERED", "2");
  shader.variant("A_LAYOUT", static_cast<int>(a_layout)).variant("B_LAYOUT", static_cast<int>(b_layout));
  shader.size("COLUMNS", TextureStorage::of(tiles).tiling.columns).size("FOLD", TextureStorage::of(tiles).tiling.fold);
  shader.size("TILES", tile_count).size("B_COLUMN_STRIDE", b.strides.back());
  shader.size("ROW_RANK", rows.size()).sizes("ROW_SHAPE", rows);
  shader.sizes("A_ROW_STRIDES", a.strides.slice(batch_rank, depth_start));
  shader.size("BATCH_RANK", batch.shape.size()).size("OUTER_RANK", batch.shape.size() + runs_rank);
  shader.sizes("OUTER_SHAPE", batch.shape + depth.shape.first(runs_rank));
  shader.sizes("A_OUTER_STRIDES", batch.strides[0] + depth.strides[0].first(runs_rank));
  shader.sizes("B_OUTER_STRIDES", batch.strides[1] + depth.strides[1].first(runs_rank));
  shader.size("RUNS", numel(depth.shape.first(runs_rank))).size("RUN_LENGTH", depth.shape.back());
  shader.variant("TAPS", taps).size("B_TAP_TEXELS", b_tap_texels);
  shader.size("A_STEP", step(a_layout, depth.strides[0].back()))
      .size("B_STEP", step(b_layout, depth.strides[1].back()));
  draw(shader, tiles, taps * numel(depth.shape) * 4 * context().tile_rows);
  sum_and_apply_epilogue(tiles, whole.epilogue, whole.out);
}

}  // namespace

View aligned_copy(const View& view, bool is_cached) {
  View distinct = view;
  for (int d = 0; d + 1 < view.rank(); ++d) {
    if (view.strides[d] == 0) distinct = distinct.slice(d, 0, 1);
  }
  const Dims padded = distinct.shape.with(view.rank() - 1, round_up(view.shape.back(), 4));
  const auto within = [&](Ref<Storage> storage) {
    return View{std::move(storage), 0, distinct.shape, contiguous_strides(padded)};
  };
  const auto make = [&] {
    const View target = within(View::empty(padded, view.dtype(), Device::WebGl).storage);
    copy(distinct, target);
    return target.storage;
  };
  return within(is_cached ? view.storage->packed(view.offset, view.shape, view.strides, 0, make) : make())
      .expand(view.shape);
}

void contract(const Contraction& product) {
  const int64_t widest = int64_t{4} * context().options.max_texture_size;
  if (product.columns() > widest) return contract_in_blocks(product, widest);
  try {
    contract_in_tiles(product);
  } catch (const LinkError&) {
    // A smaller tile needs fewer registers and outputs, either of which the driver may have run out of.
    if (context().tile_rows == 1) throw;
    context().tile_rows /= 2;
    contract(product);
  }
}

}  // namespace tw::webgl
