#include "sparse/entries.h"

#include "ops/reductions.h"

namespace tw {
namespace {

/// The first dimension as rows, and all the others as columns.
View as_matrix(const Tensor& tensor, DType dtype) {
  return *contiguous(tensor.view(), dtype).reshape({tensor.size(0), numel(tensor.shape().from(1))});
}

View computable_matrix(const Tensor& tensor) { return as_matrix(tensor, compute_type(tensor.dtype())); }

/// Undoes `as_matrix` for a result that has other rows.
Tensor shaped_like(const View& matrix, const Tensor& model) {
  return Tensor(contiguous(*matrix.reshape(model.shape().with(0, matrix.shape[0])), model.dtype()));
}

}  // namespace

// A map never changes, so formulas that hold only maps can be used again, like those that hold nothing.

Tensor fetch(const Tensor& rows, const RowMapRef& map) {
  const Tensor out = shaped_like(map->fetch(as_matrix(rows, rows.dtype())), rows);
  return History("sparse fetch").input(rows, [map](const Tensor& g) { return sum_into(g, map); }, false).output(out);
}

Tensor sum_into(const Tensor& entries, const RowMapRef& map) {
  const Tensor out = reduce_into(entries, map, Reduction::Sum);
  return History("sparse sum").input(entries, [map](const Tensor& g) { return fetch(g, map); }, false).output(out);
}

Tensor reduce_into(const Tensor& entries, const RowMapRef& map, Reduction reduction) {
  if (map->rows == 1 && map->size() > 1) return reduce(entries, {0}, reduction, entries.dtype());
  return shaped_like(map->reduce(reduction, computable_matrix(entries)), entries);
}

Tensor weighted_sums(const Tensor& weights, const RowMapRef& to, const RowMapRef& from, const Tensor& matrix) {
  const View sums = to->weighted_sums(computable_matrix(weights).select(1, 0), *from, computable_matrix(matrix));
  return History("sparse matmul")
      .input(weights, [=, x = Saved(matrix)](const Tensor& g) { return sampled_product(g, to, *x, from); })
      .input(matrix, [=, w = Saved(weights)](const Tensor& g) { return weighted_sums(*w, from, to, g); })
      .output(shaped_like(sums, matrix));
}

Tensor sampled_product(const Tensor& a, const RowMapRef& a_rows, const Tensor& b, const RowMapRef& b_rows) {
  const Device device = a.device();
  const View out = View::empty({a_rows->size()}, compute_type(a.dtype()), device);
  dispatch(SampledProduct{computable_matrix(a), computable_matrix(b), a_rows->targets.on(device),
                          b_rows->targets.on(device), out});
  return History("sampled product")
      .input(a, [=, b = Saved(b)](const Tensor& g) { return weighted_sums(g, a_rows, b_rows, *b); })
      .input(b, [=, a = Saved(a)](const Tensor& g) { return weighted_sums(g, b_rows, a_rows, *a); })
      .output(Tensor(dense(out, a.dtype())));
}

}  // namespace tw
