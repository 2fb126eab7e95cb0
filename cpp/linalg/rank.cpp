#include "linalg/rank.h"

#include "complex/reductions.h"
#include "linalg/lu.h"
#include "linalg/matrices.h"
#include "linalg/qr.h"
#include "linalg/spectral.h"
#include "ops/copying.h"
#include "ops/pointwise.h"
#include "ops/transfer.h"
#include "ops/views.h"

namespace tw::linalg {
namespace {

/// Which of the singular values or eigenvalues of `a` do not count as zero.
Tensor significant(const FieldTensor& a, const Tensor& values, const Tolerance& atol, const Tolerance& rtol) {
  const Tensor sizes = abs(values);
  if (values.size(-1) == 0) return gt(sizes, 0);
  const auto for_each_value = [&](const Tensor& tolerance) {
    return tolerance.rank() > 0 ? unsqueeze(tolerance, -1) : tolerance;
  };
  const Tensor absolute = for_each_value(atol.value_or(0.0));
  const double usual = epsilon_of(a) * static_cast<double>(std::max(a.size(-2), a.size(-1)));
  const Tensor relative = rtol ? for_each_value(*rtol) : where(gt(absolute, 0), 0, usual);
  return gt(sizes, maximum(absolute, relative * amax(sizes, Dims{-1}, true)));
}

/// The pseudoinverse as a product, `left` times `right`, with no history.
struct Pseudoinverse {
  FieldTensor left;
  FieldTensor right;
  Tensor values;
  Tensor kept;

  Pseudoinverse(const FieldTensor& a, const Tolerance& atol, const Tolerance& rtol, bool hermitian) {
    const GradMode off(false);
    const FieldTensors parts = hermitian ? eigh(a) : svd(a, false);
    values = parts[hermitian ? 0 : 1].data;
    kept = significant(a, values, atol, rtol);
    left = (hermitian ? parts[1] : adjoint(parts[2])) * per_column(where(kept, reciprocal(values), 0));
    right = adjoint(parts[hermitian ? 1 : 0]);
  }
};

/// The gradient for A, from that for its pseudoinverse, while its rank stays the same (Golub and Pereyra, 1973).
FieldTensor pinv_gradient(const FieldTensor& a, const FieldTensor& inverse, const FieldTensor& gradient) {
  // The square matrices below have as many rows as A, so that should be its shorter side.
  if (a.size(-2) > a.size(-1)) return adjoint(pinv_gradient(adjoint(a), adjoint(inverse), adjoint(gradient)));
  const FieldTensor overlap = matmul(adjoint(gradient), inverse);
  const FieldTensor turn = matmul(overlap, adjoint(inverse));
  const FieldTensor of_columns = turn - matmul(matmul(a, inverse), turn);
  const FieldTensor of_rows = matmul(matmul(adjoint(inverse), inverse), adjoint(gradient) - matmul(overlap, a));
  return of_columns + of_rows - adjoint(matmul(inverse, overlap));
}

}  // namespace

Tensor matrix_rank(const FieldTensor& a, const Tolerance& atol, bool hermitian, const Tolerance& rtol) {
  const GradMode off(false);
  return sum(significant(a, hermitian ? eigvalsh(a) : svdvals(a), atol, rtol), Dims{-1});
}

FieldTensor pinv(const FieldTensor& a, const Tolerance& rtol, bool hermitian, const Tolerance& atol) {
  const Pseudoinverse parts(a, atol, rtol, hermitian);
  const FieldTensor inverse = matmul(parts.left, parts.right);
  return FieldHistory("pinv", inverse)
      .input(a, [a = FieldSaved(a), inverse = FieldSaved::output(inverse)](
                    const FieldTensor& g) { return pinv_gradient(*a, *inverse, g); })
      .output();
}

FieldTensors lstsq(const FieldTensor& a, const FieldTensor& b, std::optional<double> rcond,
                   const std::optional<std::string>& driver) {
  check_matrices(a);
  any_field::check_alike({a, b});
  const bool is_vector = holds_vectors(a, b);
  const FieldTensor sides = is_vector ? per_row(b) : b;
  check(sides.rank() >= 2 && sides.size(-2) == a.size(-2), kShapeMismatch, "the shapes of A and B, ", a.shape(),
        " and ", b.shape(), ", do not fit the equation A X = B");
  const int method = choose("driver", driver.value_or("gelsy"), {"gels", "gelsy", "gelsd", "gelss"});
  const bool assumes_full_rank = method == 0;
  const bool gives_values = method >= 2;

  Tolerance rtol;
  if (rcond) rtol = *rcond < 0 ? epsilon_of(a) : *rcond;
  if (assumes_full_rank) rtol = 0.0;
  const Pseudoinverse parts(a, {}, rtol, false);
  // Applying the factors in turn keeps the residual small however ill-conditioned A is. Their product would not.
  const FieldTensor x = matmul(parts.left, matmul(parts.right, detach(sides)));
  record_gradients("lstsq", {a, sides}, {x},
                   [rtol, a = FieldSaved(a), b = FieldSaved(sides)](const FieldTensors& g) -> FieldTensors {
                     const FieldTensor inverse = pinv(*a, rtol);
                     return {pinv_gradient(*a, inverse, matmul(g[0], adjoint(*b))), matmul(adjoint(inverse), g[0])};
                   });

  const auto none = [&](DType dtype) { return any_field::empty({0}, dtype, a.device()); };
  const bool has_residuals =
      a.size(-2) > a.size(-1) && (assumes_full_rank || (gives_values && read_integer(all(parts.kept)) != 0));
  const Dims batch = batch_of(x);
  return {is_vector ? select(x, -1, 0) : x,
          has_residuals ? sum(pow(abs(matmul(a, x) - sides), 2), Dims{-2}) : none(a.type().part),
          assumes_full_rank ? none(DType::Int64) : clone(expand(sum(parts.kept, Dims{-1}), batch)),
          gives_values ? clone(expand(parts.values, batch + Dims{shorter_side(a)})) : none(a.type().part)};
}

FieldTensors svd_lowrank(const FieldTensor& a, int64_t rank, int64_t iterations,
                         const std::optional<FieldTensor>& offset) {
  check_matrices(a);
  check(rank >= 0 && iterations >= 0, kInvalidArgument, "q and niter must not be negative, but are ", rank, " and ",
        iterations);
  const FieldTensor shifted = offset ? a - *offset : a;
  const bool is_wide = a.size(-2) < a.size(-1);
  const FieldTensor tall = is_wide ? adjoint(shifted) : shifted;
  FieldTensor basis = qr(matmul(tall, any_field::randn({tall.size(-1), rank}, tall.type(), a.device())))[0];
  for (int64_t i = 0; i < iterations; ++i) basis = qr(matmul(tall, qr(matmul(adjoint(tall), basis))[0]))[0];
  FieldTensors parts = svd(matmul(adjoint(basis), tall), false);
  parts = {matmul(basis, parts[0]), parts[1], adjoint(parts[2])};
  if (is_wide) std::swap(parts[0], parts[2]);
  return parts;
}

FieldTensors pca_lowrank(const FieldTensor& a, std::optional<int64_t> rank, bool center, int64_t iterations) {
  check_matrices(a);
  const int64_t most = shorter_side(a);
  const int64_t count = rank.value_or(std::min<int64_t>(6, most));
  check(count <= most, kInvalidArgument, "q must be at most ", most, ", but is ", count);
  return svd_lowrank(center ? a - mean(a, Dims{-2}, true) : a, count, iterations, {});
}

}  // namespace tw::linalg
