#include "ops/products.h"

#include "ops/arithmetic.h"
#include "ops/checkpoint.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/rearranging.h"
#include "ops/statistics.h"
#include "ops/transfer.h"
#include "ops/views.h"

namespace tw {
namespace {

Tensor flipped(const Tensor& matrices) { return transpose(matrices, -2, -1); }

bool is_column_major(const Tensor& matrices) { return matrices.view().strides.back() != 1; }

struct Scaling {
  Tensor c;
  Scalar alpha = 1;
  Scalar beta = 1;
};

Tensor product(const Tensor& a, const Tensor& b, const Scaling& scaling, bool b_is_weight = false);

/// alpha * left right, laid out as the operand that it is the gradient of, so that a leaf can take it without a copy.
Tensor product_like(bool column_major, const Tensor& left, const Tensor& right, Scalar alpha) {
  // A 16-bit weight must stay on the right of a float32 gradient.
  return column_major && left.dtype() == right.dtype()
             ? flipped(product(flipped(right), flipped(left), {.alpha = alpha}))
             : product(left, right, {.alpha = alpha});
}

Tensor product(const Tensor& a, const Tensor& b, const Scaling& scaling, bool b_is_weight) {
  const auto& [c, alpha, beta] = scaling;
  check_weighted(a, b, c);
  check(a.dtype() != DType::Bool, kInvalidDType, "bool tensors are not supported; convert with to()");
  check(a.size(-1) == b.size(-2), kShapeMismatch, "shapes ", a.shape(), " and ", b.shape(),
        " cannot be multiplied: the first has ", a.size(-1), " columns, and the second ", b.size(-2), " rows");
  for (const Scalar factor : {alpha, beta}) check_factor(factor, a.dtype());
  const Dims batch = broadcast_shapes(a.shape().first(a.rank() - 2), b.shape().first(b.rank() - 2));
  const Dims shape = batch + Dims{a.size(-2), b.size(-1)};
  check(!c || is_broadcastable(c.shape(), shape), kShapeMismatch, "an addend of shape ", c ? c.shape() : shape,
        " does not broadcast to the product's ", shape);

  const View out = View::empty(shape, compute_type(a.dtype()), a.device());
  Epilogue epilogue{alpha, beta};
  if (c && !(beta == 0)) {
    const bool is_bias = beta == 1 && c.rank() == 1;
    (is_bias ? epilogue.bias : epilogue.addend) = computable(on_device(c.view(), a.device())).expand(shape);
  }
  dispatch(Gemm{
      .a = computable(a.view()).expand(batch + a.shape().from(a.rank() - 2)),
      .b = computable_weight(b.view()).expand(batch + b.shape().from(b.rank() - 2)),
      .epilogue = std::move(epilogue),
      .b_is_weight = b_is_weight,
      .out = out,
  });

  const bool a_flipped = is_column_major(a);
  const bool b_flipped = is_column_major(b);
  return History("matmul")
      .input(a, [=, b = Saved(b)](const Tensor& g) { return product_like(a_flipped, g, flipped(*b), alpha); })
      .input(b, [=, a = Saved(a)](const Tensor& g) { return product_like(b_flipped, flipped(*a), g, alpha); })
      .input(c, [=](const Tensor& g) { return beta == 1 ? g : g * beta; })
      .output(Tensor(dense(out, a.dtype())));
}

/// Against a single matrix, a batch is just more rows: one large product, whose gradient needs no sum over the batch.
Tensor product_of_rows(const Tensor& rows, const Tensor& matrix, const Tensor& addend, bool is_weight) {
  if (rows.rank() == 2) return product(rows, matrix, {addend}, is_weight);
  check(rows.size(-1) == matrix.size(0), kShapeMismatch, "shapes ", rows.shape(), " and ", matrix.shape(),
        " cannot be multiplied: the first has ", rows.size(-1), " columns, and the second ", matrix.size(0), " rows");
  const Dims leading = rows.shape().first(rows.rank() - 1);
  const Tensor out = product(reshape(rows, {numel(leading), rows.size(-1)}), matrix, {addend}, is_weight);
  return view(out, leading + Dims{matrix.size(1)});
}

/// The differences of all pairs of rows would be n × m × d elements, so they are taken for a few rows of `x1` at a
/// time.
Tensor pairwise_distances(const Tensor& x1, const Tensor& x2, double p) {
  const auto distances = [p](const Tensors& rows) {
    return vector_norm(unsqueeze(rows[0], -2) - unsqueeze(rows[1], -3), p, Dims{-1}, false);
  };
  constexpr int64_t kChunkElements = 1 << 20;
  const int dim = x1.rank() - 2;
  const Dims batch = broadcast_shapes(x1.shape().first(dim), x2.shape().first(x2.rank() - 2));
  const int64_t per_row = checked_numel(batch + x2.shape().from(x2.rank() - 2));
  const int64_t chunk = std::max<int64_t>(1, kChunkElements / std::max<int64_t>(per_row, 1));
  if (chunk >= x1.size(dim)) return distances({x1, x2});
  checked_numel(batch + Dims{x1.size(dim), x2.size(-2)});
  Tensors parts;
  for (const Tensor& rows : split(x1, chunk, dim)) parts.push_back(checkpoint("cdist", {rows, x2}, distances));
  return cat(parts, -2);
}

}  // namespace

View computable(const View& view) {
  return view.dtype() == compute_type(view.dtype()) ? view : dense(view, compute_type(view.dtype()));
}

View computable_weight(const View& view) { return is_floating(view.dtype()) ? view : computable(view); }

void check_weighted(const Tensor& input, const Tensor& weight, const Tensor& bias) {
  if (input.dtype() != DType::Float32 || !is_16_bit_float(weight.dtype())) return check_alike({input, weight, bias});
  common_device({input, weight, bias});
  if (bias && bias.dtype() != DType::Float32) check_alike({weight, bias});
}

Tensor gemm(const Tensor& a, const Tensor& b, const OptionalTensor& c, Scalar alpha, Scalar beta, bool trans_a,
            bool trans_b) {
  check(a.rank() >= 2 && b.rank() >= 2, kShapeMismatch, "expected matrices or batches of them, but got shapes ",
        a.shape(), " and ", b.shape());
  return product(trans_a ? flipped(a) : a, trans_b ? flipped(b) : b, {c, alpha, beta});
}

Tensor matmul(const Tensor& input, const Tensor& other) {
  check(input.rank() > 0 && other.rank() > 0, kShapeMismatch, "expected at least 1-d tensors, but got shapes ",
        input.shape(), " and ", other.shape(), "; use mul() to scale");
  if (other.rank() == 1) return squeeze(matmul(input, unsqueeze(other, 1)), Dims{-1});
  if (other.rank() == 2) return product_of_rows(input, other, {}, false);
  if (input.rank() == 1) return squeeze(product(unsqueeze(input, 0), other, {}), Dims{-2});
  return product(input, other, {});
}

Tensor mm(const Tensor& input, const Tensor& mat2) {
  check_rank(input, 2, "input");
  check_rank(mat2, 2, "mat2");
  return product(input, mat2, {});
}

Tensor bmm(const Tensor& input, const Tensor& mat2) { return baddbmm({}, input, mat2, 1, 1); }

Tensor baddbmm(const Tensor& input, const Tensor& batch1, const Tensor& batch2, Scalar beta, Scalar alpha) {
  check(batch1.rank() == 3 && batch2.rank() == 3 && batch1.size(0) == batch2.size(0), kShapeMismatch,
        "expected two equal batches of matrices, but got shapes ", batch1.shape(), " and ", batch2.shape(),
        "; matmul() broadcasts");
  return product(batch1, batch2, {input, alpha, beta});
}

Tensor mv(const Tensor& input, const Tensor& vector) {
  check_rank(input, 2, "input");
  check_rank(vector, 1, "vec");
  return matmul(input, vector);
}

Tensor dot(const Tensor& input, const Tensor& other) {
  check_alike({input, other});
  check(input.rank() == 1 && input.shape() == other.shape(), kShapeMismatch,
        "expected two vectors of one length, but got shapes ", input.shape(), " and ", other.shape());
  return to(sum(to(input, compute_type(input.dtype())) * other), input.dtype());
}

Tensor outer(const Tensor& input, const Tensor& other) {
  check_rank(input, 1, "input");
  check_rank(other, 1, "vec2");
  return unsqueeze(input, 1) * other;
}

Tensor trace(const Tensor& input) {
  check_rank(input, 2, "input");
  return sum(diagonal(input, 0, 0, 1));
}

Tensor cdist(const Tensor& x1, const Tensor& x2, double p, std::string_view compute_mode) {
  check_floating(x1);
  check(x1.rank() >= 2 && x2.rank() >= 2 && x1.size(-1) == x2.size(-1), kShapeMismatch,
        "expected rows of one length, but got shapes ", x1.shape(), " and ", x2.shape());
  check(p >= 0, kInvalidArgument, "p must not be negative");
  const int mode =
      choose("computeMode", compute_mode,
             {"use_mm_for_euclid_dist_if_necessary", "use_mm_for_euclid_dist", "donot_use_mm_for_euclid_dist"});
  constexpr int64_t kRowsWorthAProduct = 25;
  if (p != 2 || mode == 2 || (mode == 0 && std::max(x1.size(-2), x2.size(-2)) <= kRowsWorthAProduct)) {
    return pairwise_distances(x1, x2, x1.size(-1) > 0 ? p : 1);
  }
  const Tensor lengths = sum_square(x1, Dims{-1}, true) + flipped(sum_square(x2, Dims{-1}, true));
  const auto root = [](Term squared) { return where(le(squared, 0), 0, sqrt(where(le(squared, 0), 1, squared))); };
  return pointwise("cdist", Typing::Any, root, product(x1, flipped(x2), {lengths, -2}));
}

Tensor addmm(const Tensor& input, const Tensor& mat1, const Tensor& mat2, Scalar beta, Scalar alpha) {
  check_rank(mat1, 2, "mat1");
  check_rank(mat2, 2, "mat2");
  return product(mat1, mat2, {input, alpha, beta});
}

Tensor linear(const Tensor& input, const Tensor& weight, const OptionalTensor& bias) {
  check(input.rank() > 0, kShapeMismatch, "input must have at least one dimension");
  if (weight.rank() == 1) return bias ? matmul(input, weight) + bias : matmul(input, weight);
  check_rank(weight, 2, "weight");
  if (bias && bias.rank() > 1) return linear(input, weight, {}) + bias;
  return product_of_rows(input, t(weight), bias, true);
}

}  // namespace tw
