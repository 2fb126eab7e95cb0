#include "sparse/products.h"

#include "ops/arithmetic.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/views.h"
#include "sparse/arithmetic.h"
#include "sparse/entries.h"
#include "sparse/layouts.h"
#include "sparse/shapes.h"

namespace tw::sparse {
namespace {

Tensor matrix_transpose(const Tensor& matrices) { return tw::transpose(matrices, -2, -1); }

Dims batch_of(const Dims& shape) { return shape.first(std::max(shape.size() - 2, 0)); }

void check_operands(std::initializer_list<Tensor> values) {
  check_alike(values);
  check(values.begin()->dtype() != DType::Bool, kInvalidDType, "bool tensors are not supported; convert with to()");
}

void check_rank(const AnyTensor& tensor, int rank, std::string_view name) {
  check(tensor.rank() == rank, kShapeMismatch, name, " must be ", rank, "-d, but has shape ", tensor.shape());
}

void check_depths(const AnyTensor& input, const AnyTensor& other, int64_t depth) {
  check(input.shape().back() == depth, kShapeMismatch, "shapes ", input.shape(), " and ", other.shape(),
        " cannot be multiplied: the first has ", input.shape().back(), " columns, and the second ", depth, " rows");
}

/// Maps each entry to the row of `matrices` that its coordinate along `dim` selects, broadcasting over the batch.
RowMapRef rows_of(const Dims& matrices, const Pattern& pattern, int dim) {
  const Dims batch = Dims::filled(pattern.rank() - matrices.size(), 1) + batch_of(matrices);
  return pattern.projection((batch + Dims{1, 1}).with(dim, pattern.shape[dim]));
}

Tensor stacked_rows(const Tensor& matrices) {
  return tw::reshape(matrices, {numel(matrices.shape().first(matrices.rank() - 1)), matrices.size(-1)});
}

/// `input` or its transpose, times `matrices`. Both have at least two dimensions, and none of input's is dense.
Tensor product(const Sparse& input, bool transposed, const Tensor& matrices) {
  const Dims batch = broadcast_shapes(batch_of(input.shape()), batch_of(matrices.shape()));
  if (input.rank() == 2 && !batch.empty()) {
    // Against a single sparse matrix, a batch is just more columns.
    const Tensor columns = movedim(matrices, {-2}, {0});
    const Dims rest = columns.shape().from(1);
    const Tensor out = product(input, transposed, tw::reshape(columns, {columns.size(0), numel(rest)}));
    return movedim(view(out, Dims{out.size(0)} + rest), {0}, {-2});
  }
  const Sparse whole = broadcast_entries(input, batch + input.shape().from(input.rank() - 2));
  const Pattern& pattern = *whole.pattern;
  const int outer = batch.size() + (transposed ? 1 : 0);
  const int inner = batch.size() + (transposed ? 0 : 1);
  const Dims shape = batch + Dims{pattern.shape[outer], matrices.size(-1)};
  checked_numel(shape);
  return view(spmm(whole.values, rows_of(shape, pattern, outer), rows_of(matrices.shape(), pattern, inner),
                   stacked_rows(matrices)),
              shape);
}

/// input * other, or with `transpose_other`, input * other's transpose.
Tensor multiply(const AnyTensor& input, const AnyTensor& other, bool transpose_other) {
  if (input.is_sparse() && other.is_sparse())
    refuse_sparse(other, "cannot be multiplied by another sparse tensor here");
  check(input.rank() > 0 && other.rank() > 0, kShapeMismatch, "expected at least 1-d tensors, but got shapes ",
        input.shape(), " and ", other.shape(), "; use mul() to scale");
  check_operands({input.values, other.values});
  check_depths(input, other, other.shape()[other.rank() - (other.rank() == 1 || transpose_other ? 1 : 2)]);

  // A vector counts as a row, so as the right operand it is transposed.
  const bool is_transposed = transpose_other || other.rank() == 1;
  const auto matrices = [](const Tensor& each) { return each.rank() == 1 ? unsqueeze(each, 0) : each; };
  const auto entries = [](const AnyTensor& each) {
    return with_rank(with_sparse_dims({each}, each.rank()), std::max(each.rank(), 2));
  };
  Tensor out =
      input.is_sparse()
          ? product(entries(input), false, is_transposed ? matrix_transpose(matrices(other.values)) : other.values)
          : matrix_transpose(product(entries(other), !is_transposed, matrix_transpose(matrices(input.values))));
  if (input.rank() == 1) out = squeeze(out, Dims{-2});
  if (other.rank() == 1) out = squeeze(out, Dims{-1});
  return contiguous(out);
}

/// Sparse times sparse (SpGEMM), by expanding, sorting and compressing: every product of two entries is listed, and
/// those that share a position in the result are summed.
Sparse sparse_product(const Sparse& input, const Sparse& other) {
  if (input.rank() != 2 || other.rank() != 2)
    refuse_sparse(input.rank() != 2 ? input : other,
                  "is not a matrix, so it cannot be multiplied by another sparse tensor");
  check_operands({input.values, other.values});
  check_depths(input, other, other.shape()[0]);
  const Sparse left = with_sparse_dims(input, 2);
  const Sparse right = with_sparse_dims(other, 2);
  const Dims shape{left.shape()[0], right.shape()[1]};
  const std::span rows = left.pattern->along(0);
  const std::span depths = left.pattern->along(1);
  const std::span columns = right.pattern->along(1);
  const RowMapRef right_rows = right.pattern->slices(0);
  double count = 0;
  for (const int32_t depth : depths) count += right_rows->count_entries(depth);
  check_entry_count(count, shape);

  Keys keys(static_cast<size_t>(count));
  IndexTable left_entries(std::ssize(keys));
  IndexTable right_entries(std::ssize(keys));
  const std::span lefts = left_entries.items();
  const std::span rights = right_entries.items();
  size_t next = 0;
  for (int32_t entry = 0; entry < left.pattern->size(); ++entry) {
    right_rows->for_each_entry(depths[entry], [&](int32_t partner) {
      lefts[next] = entry;
      rights[next] = partner;
      keys[next++] = rows[entry] * shape[1] + columns[partner];
    });
  }
  IndexTable places = deduplicate(keys);
  const Tensor sums = spmm(gather_rows(left.values, make_row_map(std::move(left_entries), left.pattern->size())),
                           make_row_map(std::move(places), std::ssize(keys)),
                           make_row_map(std::move(right_entries), right.pattern->size()), right.values);
  return sparse_like(left, Pattern::from_keys(shape, keys), sums);
}

/// beta * addend + alpha * product, where the addend is not read if beta is 0.
Tensor scaled_sum(const Tensor& addend, const Tensor& product, Scalar beta, Scalar alpha) {
  if (!(beta == 0)) return scaled_add(addend, product, alpha, beta);
  check_factor(alpha, product.dtype());
  const auto formula = [&](Term /*unread*/, Term term) { return term * alpha; };
  return pointwise("addmm", Typing::Any, formula, addend, product);
}

}  // namespace

AnyTensor matmul(const AnyTensor& input, const AnyTensor& other) {
  if (input.is_sparse() && other.is_sparse()) return sparse_product({input}, {other});
  return {multiply(input, other, false)};
}

AnyTensor mm(const AnyTensor& input, const AnyTensor& mat2) {
  check_rank(input, 2, "input");
  check_rank(mat2, 2, "mat2");
  return matmul(input, mat2);
}

Tensor mv(const AnyTensor& input, const AnyTensor& vector) {
  check_rank(input, 2, "input");
  check_rank(vector, 1, "vec");
  return multiply(input, vector, false);
}

AnyTensor addmm(const AnyTensor& input, const AnyTensor& mat1, const AnyTensor& mat2, Scalar beta, Scalar alpha) {
  const AnyTensor out = mm(mat1, mat2);
  check_alike({out.values, input.values});
  check(is_broadcastable(input.shape(), out.shape()), kShapeMismatch, "an addend of shape ", input.shape(),
        " does not broadcast to the product's ", out.shape());
  if (input.is_sparse() && out.is_sparse()) {
    // With a beta of 0, not even a NaN in the addend is read.
    return add({beta == 0 ? with_values({input}, zeros_like(input.values)) : input}, {out}, alpha, beta, Into::New);
  }
  return {scaled_sum(input.dense(), to_dense(out), beta, alpha)};
}

Tensor linear(const AnyTensor& input, const AnyTensor& weight, const OptionalTensor& bias) {
  check_rank(weight, 2, "weight");
  check_alike({input.values, bias});
  const Tensor out = multiply(input, weight, true);
  return bias ? out + bias : out;
}

Sparse sampled_addmm(const Sparse& input, const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha) {
  check_operands({input.values, mat1, mat2});
  const Dims shape = input.shape();
  check(mat1.rank() >= 2 && mat2.rank() >= 2 && shape.size() >= 2 && mat1.size(-1) == mat2.size(-2) &&
            shape.from(shape.size() - 2) == Dims{mat1.size(-2), mat2.size(-1)} &&
            is_broadcastable(batch_of(mat1.shape()), batch_of(shape)) &&
            is_broadcastable(batch_of(mat2.shape()), batch_of(shape)),
        kShapeMismatch, "the product of shapes ", mat1.shape(), " and ", mat2.shape(), " does not have shape ", shape);
  const Sparse all_sparse = with_sparse_dims(input, shape.size());
  const Tensor sampled =
      sddmm(stacked_rows(mat1), rows_of(mat1.shape(), *all_sparse.pattern, shape.size() - 2),
            stacked_rows(matrix_transpose(mat2)), rows_of(mat2.shape(), *all_sparse.pattern, shape.size() - 1));
  return with_values(input, scaled_sum(input.values, view(sampled, input.values.shape()), beta, alpha));
}

}  // namespace tw::sparse
