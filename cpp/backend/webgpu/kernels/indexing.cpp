#include "backend/webgpu/kernels/kernels.h"
#include "core/backend.h"
#include "wgsl/sources.h"

namespace tw::webgpu {
namespace {

/// The positions that sort each line of `index` along `dim`, as a view of its shape. Where lines share their indices,
/// as in an embedding's gradient, they are sorted once.
View sorting_order(const View& index, int dim) {
  const int last = index.rank() - 1;
  View lines = index.move_dim(dim, last);
  for (int d = 0; d < last; ++d) {
    if (lines.strides[d] == 0) lines = lines.slice(d, 0, 1);
  }
  const View keys = View::empty(lines.shape, DType::Int32, index.device());
  copy(lines, keys);
  const View order = View::empty(lines.shape, DType::Int32, index.device());
  run(Sort{keys, false, order, 0, index.shape[dim]});
  return order.move_dim(last, dim).expand(index.shape);
}

}  // namespace

void run(const Gather& command) {
  const auto& [source, index, dim, out] = command;
  Shader shader("gather", wgsl::gather, compute_type(out.dtype()));
  shader.axes("elements", out.shape, {out.strides, index.strides, source.strides.with(dim, 0)});
  shader.input("source", source).input("index", index, DType::Int32).output("out", out);
  shader.argument("size", source.shape[dim]).argument("stride", source.strides[dim]);
  shader.constant("IS_PACKED", is_packed(out.dtype())).launch_over(out.numel(), 4);
}

// WGSL has no atomic floats, and their order would vary. Entries with one destination are instead brought together.
void run(const Scatter& command) {
  // Up to this length, comparing each entry with all the others costs less than the dispatches of a sort.
  constexpr int64_t kMaxUnsorted = 64;
  const auto& [source, index, dim, reduction, out] = command;
  if (index.numel() == 0) return;
  const View order = index.shape[dim] > kMaxUnsorted ? sorting_order(index, dim) : View();
  const Dims none = Dims::filled(index.rank(), 0);

  Shader shader("scatter", wgsl::scatter, compute_type(out.dtype()));
  shader.include(wgsl::reduction).constant("REDUCTION", static_cast<int>(reduction.value_or(Reduction::Sum)));
  shader.constant("REPLACES", !reduction).constant("IS_SORTED", static_cast<bool>(order));
  shader.axes("entries", index.shape,
              {source.strides.with(dim, 0), index.strides.with(dim, 0), out.strides.with(dim, 0)});
  shader.axes("places", index.shape, {order ? order.strides.with(dim, 0) : none, none.with(dim, 1)});
  shader.input("source", source).argument("source_stride", source.strides[dim]);
  shader.input("index", index, DType::Int32).argument("index_stride", index.strides[dim]);
  shader.optional_input("order", order, 0, DType::Int32).argument("line_size", index.shape[dim]);
  shader.output("out", out).argument("out_stride", out.strides[dim]).argument("size", out.shape[dim]);
  shader.launch_over(index.numel());
}

}  // namespace tw::webgpu
