#include "sparse/entries.h"

#include "ops/reductions.h"

namespace tw {
namespace {

/// Flattens all the dimensions after the first into columns.
View as_matrix(const Tensor& tensor, DType dtype) {
  return *contiguous(tensor.view(), dtype).reshape({tensor.size(0), numel(tensor.shape().from(1))});
}

View computable_matrix(const Tensor& tensor) { return as_matrix(tensor, compute_type(tensor.dtype())); }

/// Undoes `as_matrix`, for a result whose number of rows may differ from `model`'s.
Tensor shaped_like(const View& matrix, const Tensor& model) {
  return Tensor(contiguous(*matrix.reshape(model.shape().with(0, matrix.shape[0])), model.dtype()));
}

}  // namespace

// A `RowMap` never changes, so a formula that captures only maps passes `saves = false` and survives a backward pass.

Tensor gather_rows(const Tensor& rows, const RowMapRef& map) {
  const Tensor out = shaped_like(map->fetch(as_matrix(rows, rows.dtype())), rows);
  return History("sparse fetch").input(rows, [map](const Tensor& g) { return segment_sum(g, map); }, false).output(out);
}

Tensor segment_sum(const Tensor& entries, const RowMapRef& map) {
  const Tensor out = segment_reduce(entries, map, Reduction::Sum);
  return History("sparse sum")
      .input(
          entries, [map](const Tensor& g) { return gather_rows(g, map); }, false)
      .output(out);
}

Tensor segment_reduce(const Tensor& entries, const RowMapRef& map, Reduction reduction) {
  if (map->rows == 1 && map->size() > 1) return reduce(entries, {0}, reduction, entries.dtype());
  return shaped_like(map->reduce(reduction, computable_matrix(entries)), entries);
}

Tensor spmm(const Tensor& weights, const RowMapRef& to, const RowMapRef& from, const Tensor& matrix) {
  const View sums = to->weighted_sums(computable_matrix(weights).select(1, 0), *from, computable_matrix(matrix));
  return History("sparse matmul")
      .input(weights, [=, x = Saved(matrix)](const Tensor& g) { return sddmm(g, to, *x, from); })
      .input(matrix, [=, w = Saved(weights)](const Tensor& g) { return spmm(*w, from, to, g); })
      .output(shaped_like(sums, matrix));
}

Tensor sddmm(const Tensor& a, const RowMapRef& a_rows, const Tensor& b, const RowMapRef& b_rows) {
  const Device device = a.device();
  const View out = View::empty({a_rows->size()}, compute_type(a.dtype()), device);
  dispatch(SampledProduct{computable_matrix(a), computable_matrix(b), a_rows->targets.on(device),
                          b_rows->targets.on(device), out});
  return History("sampled product")
      .input(a, [=, b = Saved(b)](const Tensor& g) { return spmm(g, a_rows, b_rows, *b); })
      .input(b, [=, a = Saved(a)](const Tensor& g) { return spmm(g, b_rows, a_rows, *a); })
      .output(Tensor(dense(out, a.dtype())));
}

}  // namespace tw
