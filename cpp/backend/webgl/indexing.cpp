#include "backend/webgl/context.h"
#include "backend/webgl/draw.h"
#include "backend/webgl/kernels.h"
#include "backend/webgl/transfer.h"
#include "elementwise/term.h"
#include "glsl/sources.h"
#include "lowering/row_map.h"

namespace tw::webgl {
namespace {

/// An operand of a plan over `shape` with no stride along `dim`. The shader adds that offset itself.
View without_stride(const View& view, const Dims& shape, int dim) {
  return {nullptr, 0, shape, view.strides.with(dim, 0)};
}

/// Searching costs a comparison for each pair of an output element and an index. Past this many, some milliseconds of a
/// GPU's time, waiting for the indices is the lesser cost.
constexpr int64_t kMaxComparisons = int64_t{1} << 26;
constexpr int64_t kMinIndicesToInvert = 64;

View contiguous_view(const View& view) {
  if (view.is_contiguous()) return view;
  View out = View::empty(view.shape, view.dtype(), view.device());
  copy(view, out);
  return out;
}

/// Reads the indices back and inverts them, so that each element of `reached` visits only its own sources.
void add_by_inverted_index(const Scatter& command, const View& reached) {
  if (context().programs.is_dry_run) return;
  const auto& [source, index, dim, reduction, out] = command;
  const int64_t count = index.shape[dim];
  const int64_t size = reached.shape[dim];
  // Where one list of indices serves every line along `dim`, as for an embedding, whole slices move together.
  bool is_shared = true;
  for (int d = 0; d < index.rank(); ++d) is_shared &= d == dim || index.shape[d] == 1 || index.strides[d] == 0;
  const int place = is_shared ? 0 : index.rank() - 1;
  const View lines =
      is_shared ? View{index.storage, index.offset, {count}, {index.strides[dim]}} : index.move_dim(dim, place);

  const IndexTable targets(*download(contiguous_view(lines)).reshape({lines.numel()}));
  // A bad index has been reported by now, but it must still not reach other memory.
  std::ranges::transform(targets.items(), targets.items().begin(), [&, entry = 0](int32_t target) mutable {
    return entry++ / count * size + std::clamp<int64_t>(target, 0, size - 1);
  });
  const View entries =
      *contiguous_view(source.move_dim(dim, place)).reshape({lines.numel(), source.numel() / lines.numel()});
  const View sums = RowMap(targets, lines.numel() / count * size).reduce(Reduction::Sum, entries);
  map(
      reached, out.dtype(), [](Term previous, Term sum) { return previous + sum; }, reached,
      sums.reshape(reached.move_dim(dim, place).shape)->move_dim(place, dim));
}

}  // namespace

void run(const Gather& command) {
  const auto& [source, index, dim, out] = command;
  Shader shader(glsl::gather, compute_type(out.dtype()));
  shader.input("source", source).input("index", index, DType::Int32);
  shader.size("DIM_SIZE", source.shape[dim]).size("DIM_STRIDE", source.strides[dim]);
  draw(shader.locate(AccessPlan(std::array{without_stride(source, out.shape, dim), index}, out), out), out, 32);
}

void run(const Scatter& command) {
  const auto& [source, index, dim, reduction, out] = command;
  if (index.numel() == 0) return;
  const View reached{out.storage, out.offset, index.shape.with(dim, out.shape[dim]), out.strides};
  const bool is_large = index.shape[dim] >= kMinIndicesToInvert && reached.numel() * index.shape[dim] > kMaxComparisons;
  if (reduction == Reduction::Sum && is_large) return add_by_inverted_index(command, reached);
  const View position{nullptr, 0, reached.shape, Dims::filled(out.rank(), 0).with(dim, 1)};
  const std::array operands{without_stride(source, reached.shape, dim), without_stride(index, reached.shape, dim),
                            position};

  Shader shader(glsl::scatter, out.dtype());
  shader.define("COMBINE", combiner(reduction));
  shader.input("source", source).input("index", index, DType::Int32).input("previous", out);
  shader.size("COUNT", index.shape[dim])
      .size("SOURCE_STEP", source.strides[dim])
      .size("INDEX_STEP", index.strides[dim]);
  draw(shader.locate(AccessPlan(operands, reached), reached), out, 32 * index.shape[dim]);
}

}  // namespace tw::webgl
