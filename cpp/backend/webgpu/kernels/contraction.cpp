// Matrix products: dense, quantised and integer.
#include "backend/webgpu/kernels/kernels.h"
#include "backend/webgpu/kernels/tiling.h"
#include "core/access_plan.h"
#include "core/backend.h"
#include "lowering/decompose.h"
#include "wgsl/sources.h"

namespace tw::webgpu {
namespace {

/// A run of a view's dimensions.
struct DimRange {
  int start;
  int stop;

  Dims of(const Dims& dims) const { return dims.slice(start, stop); }
};

/// A is operand 0, and B is operand 1.
struct StridedOperand {
  int number;
  const View& view;
  DimRange lanes;
  DimRange depth;
  std::span<const WindowBounds> bounds;
};

/// Adds wgsl/strided_blocks.wgsl for an operand. A `general` reader serves any strides, and so needs only one pipeline.
void add_strided_blocks(Shader& shader, const StridedOperand& operand, bool is_general) {
  const auto& [n, view, lanes, depth, bounds] = operand;
  enum Layout : uint8_t { kAlongDepth, kAlongLanes, kScattered };
  Layout layout = kScattered;
  if (!is_general && has_quads_along(view, lanes.stop - 1) && bounds.empty()) layout = kAlongLanes;
  if (!is_general && has_quads_along(view, depth.stop - 1)) layout = kAlongDepth;

  const WindowBounds unbounded{Dims::filled(view.rank(), 0), 0, 1};
  const WindowBounds& y = bounds.empty() ? unbounded : bounds[0];
  const WindowBounds& x = bounds.size() < 2 ? unbounded : bounds[1];
  const Axis flat_depth(view, depth.start, depth.stop);
  const bool is_clipped = is_general || !bounds.empty();
  const char* name = n == 0 ? "a" : "b";
  layout == kScattered ? shader.input(name, view) : shader.quad_input(name, view);
  shader.constant({"LAYOUT", n}, layout).constant({"IS_CLIPPED", n}, is_clipped);
  shader.constant({"HAS_FLAT_DEPTH", n}, flat_depth.shape.size() == 1 && !is_clipped);
  for (const auto& [axes, range] : {std::pair{"lane_axes", lanes}, std::pair{"depth_axes", depth}}) {
    shader.axes({axes, n}, range.of(view.shape), {range.of(view.strides), range.of(y.strides), range.of(x.strides)});
  }
  shader.argument({"depth_stride", n}, flat_depth.step());
  shader.argument({"runs_along_depth", n}, std::abs(flat_depth.step()) <= Axis(view, lanes.start, lanes.stop).step());
  shader.argument({"top", n}, y.start).argument({"height", n}, y.extent);
  shader.argument({"left", n}, x.start).argument({"width", n}, x.extent);
  shader.code(name, [name, number = n] {
    return gpu::fill_template(wgsl::strided_blocks, {{"$name", name}, {"$number", concat(number)}});
  });
}

/// A kernel's shader, which still lacks `batch_axes` and the functions that read A and B in blocks.
Shader product_shader(const ProductSize& size, const Tiling& tiling, DType dtype, const View& b_zero_point = {}) {
  constexpr std::array<std::string_view, 3> kNames{"small_gemm", "gemv", "gemm"};
  constexpr std::array kSources{wgsl::small_gemm, wgsl::gemv, wgsl::gemm};
  const auto kernel = static_cast<int>(tiling.kernel);
  Shader shader(kNames[kernel], kSources[kernel], dtype, tiling.threads);
  shader.include(wgsl::blocks).constant("TILE_COLUMNS", tiling.columns);
  shader.argument("batches", size.batches).argument("rows", size.rows).argument("columns", size.columns);
  shader.argument("depth", size.depth).argument("part_depth", tiling.part_depth);
  shader.optional_input("b_zero_point", b_zero_point, 0);
  shader.argument("b_zero_point_stride", b_zero_point ? b_zero_point.strides.back() : 0);
  return shader;
}

void launch_product(Shader& shader, const ProductSize& size, const Tiling& tiling, const Epilogue& epilogue,
                    const View& out) {
  const bool is_split = tiling.parts > 1;
  const View target =
      is_split ? View::empty({tiling.parts * size.batches * size.rows, size.columns}, out.dtype(), out.device()) : out;
  add_epilogue(shader, is_split ? Epilogue() : epilogue, target);
  if (tiling.kernel == Tiling::Kernel::SmallGemm) return shader.launch_over(tiling.tiles(size));
  shader.argument("has_adjacent_rows", target.strides.back() != 1 || size.columns == 1);
  shader.launch(tiling.tiles(size) * tiling.parts);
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
  const Dims dims = Dims::iota(b.rank() - 1);
  const Dims order = dims.first(product.batch_rank) + Dims{b.rank() - 1} + dims.from(product.batch_rank);
  const auto pack = [&] {
    const View packed = View::empty(b.shape, order, b.dtype(), b.device());
    copy(b, packed);
    return packed.storage;
  };
  return {b.storage->packed(b.offset, b.shape, b.strides, 0, pack), 0, b.shape, strides_in_order(b.shape, order)};
}

void contract_less_zero_point(const Contraction& product, const View& b_zero_point) {
  if (product.out.numel() == 0) return;
  const ProductSize size{numel(product.batch()), numel(product.rows()), product.columns(), numel(product.depth())};
  const Tiling tiling(size, true);
  const bool is_small = tiling.kernel == Tiling::Kernel::SmallGemm;
  const View& a = product.a;
  const View b = is_small ? product.b : readable_filter(product);
  const int batch_rank = product.batch_rank;
  const int depth_start = product.depth_start();

  Shader shader = product_shader(size, tiling, product.out.dtype(), b_zero_point);
  shader.axes("batch_axes", product.batch(), {a.strides.first(batch_rank), b.strides.first(batch_rank)});
  add_strided_blocks(shader, {0, a, {batch_rank, depth_start}, {depth_start, a.rank()}, product.a_bounds}, is_small);
  add_strided_blocks(shader, {1, b, {b.rank() - 1, b.rank()}, {batch_rank, b.rank() - 1}}, is_small);
  launch_product(shader, size, tiling, product.epilogue, product.out);
}

}  // namespace

void contract(const Contraction& product) { contract_less_zero_point(product, {}); }

void run(const IntegerGemm& command) {
  if (!has_usual_form(command)) return decompose(command);
  decompose(command, [](const View& a, const IntegerOperand& b, const View& sums) {
    contract_less_zero_point({a, b.values, sums, sums.rank() - 2}, b.zero_point);
  });
}

void run(const QuantizedGemm& command) {
  const QuantizedMatrix& weight = command.weight;
  const ProductSize size{1, command.a.shape[0], weight.rows(), weight.columns()};
  const Tiling tiling(size, false);
  Shader shader = product_shader(size, tiling, DType::Float32);
  add_strided_blocks(shader.axes("batch_axes", {}, {}), {0, command.a, {0, 1}, {1, 2}}, false);
  shader.include(wgsl::quantized_blocks).constant("BITS", weight.bits).argument({"runs_along_depth", 1}, 1);
  shader.input("codes", weight.codes, DType::UInt32).input("scales", weight.scales).input("offsets", weight.offsets);
  shader.argument("group_size", size.depth > 0 ? weight.group_size() : 1);
  launch_product(shader, size, tiling, command.epilogue, command.out);
}

}  // namespace tw::webgpu
