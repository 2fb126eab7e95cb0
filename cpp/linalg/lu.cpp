#include "linalg/lu.h"

#include <limits>

#include "complex/functions.h"
#include "complex/reductions.h"
#include "linalg/matrices.h"
#include "linalg/triangular.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/ordering.h"
#include "ops/pointwise.h"
#include "ops/views.h"

namespace tw::linalg {
namespace {

/// For each of the `rows` of L U, its position in A.
Tensor row_order(const Tensor& pivots, int64_t rows) {
  if (pivots.numel() == 0) return expand(iota(rows, pivots.device()), pivots.shape().with(pivots.rank() - 1, rows));
  return run_routine(Routine::Permutation, per_column(pivots), {}, {{{{rows}, DType::Int32}}})[0].data;
}

/// Pᵀ b, or if `undoes`, P b.
FieldTensor permute_rows(const FieldTensor& b, const Tensor& pivots, bool undoes) {
  const Tensor order = row_order(pivots, b.size(-2));
  const Tensor index = unsqueeze(undoes ? argsort(order, -1, false) : order, -1);
  const FieldTensor all = broadcast_batch(b, broadcast_shapes(batch_of(b), batch_of(index)));
  const Tensor positions = expand(any_field::to(index, DType::Int32).data, all.shape());
  return partwise(all, [&](const Tensor& part) { return gather_unchecked(part, part.rank() - 2, positions); });
}

FieldTensor lower_factor(const FieldTensor& factors) {
  const FieldTensor columns = left_columns(factors, shorter_side(factors));
  return tril(columns, -1) + identity_like(columns);
}

FieldTensor upper_factor(const FieldTensor& factors) { return triu(top_rows(factors, shorter_side(factors)), 0); }

/// The gradient for L U, from that for the matrix that holds both. The square corners of L and U are invertible, and
/// whichever is longer passes on the gradient of the rest directly.
FieldTensor lu_gradient(const FieldTensor& factors, const FieldTensor& gradient) {
  const int64_t side = shorter_side(factors);
  const FieldTensor corner = adjoint(top_rows(left_columns(factors, side), side));
  const auto over_lower = [&](const FieldTensor& x) { return solve_triangular(corner, x, true, true, true); };
  const auto over_upper = [&](const FieldTensor& x) { return solve_triangular(corner, x, false, false); };
  const FieldTensor for_lower = tril(left_columns(gradient, side), -1);
  const FieldTensor for_upper = upper_factor(gradient);
  const FieldTensor gap =
      matmul(adjoint(lower_factor(factors)), for_lower) - matmul(for_upper, adjoint(upper_factor(factors)));
  if (factors.size(-2) == side) return over_lower(for_upper + pad_to(over_upper(tril(gap, -1)), factors));
  return over_upper(for_lower - pad_to(over_lower(triu(gap, 0)), factors));
}

/// A = P L U.
struct Lu {
  FieldTensor factors;
  Tensor pivots;
  FieldTensor info;

  Lu(const FieldTensor& a, bool check_errors) {
    const Output outputs[]{{{a.size(-2), a.size(-1)}, a.type()}, {{shorter_side(a)}, DType::Int32}, {{}, DType::Int32}};
    const FieldTensors results = run_routine(Routine::Lu, a, {}, {outputs, check_errors ? 2U : 3U});
    pivots = results[1].data;
    info = check_errors ? any_field::zeros(batch_of(a), DType::Int32, a.device()) : results[2];
    factors = FieldHistory("lu_factor", results[0])
                  .input(a, [factors = FieldSaved::output(results[0]), pivots = Saved(pivots)](
                                const FieldTensor& g) { return permute_rows(lu_gradient(*factors, g), *pivots, true); })
                  .output();
  }

  /// The determinant of P.
  FieldTensor parity() const {
    const Tensor stays = eq(pivots - 1, iota(pivots.size(-1), pivots.device()));
    return any_field::prod(any_field::to(stays, factors.type().part) * 2 - 1, Dims{-1});
  }
};

/// A⁻¹ b, or A⁻ᴴ b.
FieldTensor substitute(const FieldTensor& factors, const Tensor& pivots, const FieldTensor& b, bool is_adjoint) {
  if (!is_adjoint) {
    return solve_triangular(factors, solve_triangular(factors, permute_rows(b, pivots, false), false, true, true),
                            true);
  }
  const FieldTensor flipped = adjoint(factors);
  return permute_rows(solve_triangular(flipped, solve_triangular(flipped, b, false), true, true, true), pivots, true);
}

/// A⁻¹ b, and `info`. The gradient reuses the factors, whose own history serves only higher derivatives.
FieldTensors solve_system(const FieldTensor& matrices, const FieldTensor& sides, bool check_errors) {
  // A GPU's tensors make one trip for all the steps.
  const FieldTensor a = moved(matrices, Device::Cpu);
  const FieldTensor b = moved(sides, Device::Cpu);
  const Lu lu(a, check_errors);
  const FieldTensor x = substitute(detach(lu.factors), lu.pivots, detach(b), false);
  record_gradients("solve", {a, b}, {x},
                   [factors = FieldSaved(lu.factors), pivots = lu.pivots, x = FieldSaved::output(x),
                    tracks_a = is_tracked(a)](const FieldTensors& g) -> FieldTensors {
                     const FieldTensor for_b = substitute(*factors, pivots, g[0], true);
                     return {tracks_a ? -matmul(for_b, adjoint(*x)) : FieldTensor(), for_b};
                   });
  return {moved(x, matrices.device()), moved(lu.info, matrices.device())};
}

/// A⁻ᴴ, with each matrix multiplied by one of `weights`.
FieldTensor scaled_inverse_adjoint(const FieldTensor& factors, const Tensor& pivots, const FieldTensor& weights) {
  return substitute(factors, pivots, identity_like(factors) * per_row(per_row(weights)), true);
}

/// The factors with a tiny number for each zero pivot. The determinant is smooth, so its gradient there is that of the
/// singular matrix, to within rounding.
FieldTensor nudge_zero_pivots(const FieldTensor& factors) {
  if (factors.numel() == 0) return factors;
  const Tensor largest = amax(abs(detach(factors)), Dims{-2, -1});
  const Tensor tiny = where(eq(largest, 0), 1, largest) * epsilon_of(factors);
  return factors + diagonal_matrix(eq(diagonal_of(factors), 0) * unsqueeze(tiny, -1));
}

void check_pivoting(bool pivot) { check(pivot, kUnsupported, "LU without pivoting is not supported"); }

}  // namespace

FieldTensors lu_factor(const FieldTensor& a, bool pivot) {
  check_matrices(a);
  check_pivoting(pivot);
  const Lu lu(a, true);
  return {lu.factors, lu.pivots};
}

FieldTensors lu(const FieldTensor& a, bool pivot) {
  check_matrices(a);
  check_pivoting(pivot);
  const Lu lu(a, false);
  const FieldTensor identity = any_field::eye(a.size(-2), {}, a.type(), a.device());
  return {permute_rows(identity, lu.pivots, true), lower_factor(lu.factors), upper_factor(lu.factors)};
}

FieldTensor lu_solve(const FieldTensor& factors, const Tensor& pivots, const FieldTensor& b, bool left, bool adjoint) {
  check_system(factors, b, left);
  check(pivots.dtype() == DType::Int32, kInvalidDType, "pivots must be int32, but are ", pivots.dtype());
  const Dims shape = factors.shape().first(factors.rank() - 1);
  check(pivots.shape() == shape, kShapeMismatch, "pivots must have shape ", shape, ", but have ", pivots.shape());
  common_device({factors.data, pivots});
  if (left) return substitute(factors, pivots, b, adjoint);
  return any_field::adjoint(substitute(factors, pivots, any_field::adjoint(b), !adjoint));
}

bool holds_vectors(const FieldTensor& a, const FieldTensor& b) {
  return b.rank() == 1 || b.shape() == a.shape().first(a.rank() - 1);
}

FieldTensors solve_ex(const FieldTensor& a, const FieldTensor& b, bool left, bool check_errors) {
  check_square(a);
  const bool is_vector = holds_vectors(a, b);
  check(left || !is_vector, kShapeMismatch, "B must be matrices if left is false, but has shape ", b.shape());
  const FieldTensor sides = is_vector ? per_row(b) : b;
  check_system(a, sides, left);
  FieldTensors results =
      left ? solve_system(a, sides, check_errors) : solve_system(transposed(a), transposed(sides), check_errors);
  if (!left) results[0] = transposed(results[0]);
  if (is_vector) results[0] = select(results[0], -1, 0);
  return results;
}

FieldTensor solve(const FieldTensor& a, const FieldTensor& b, bool left) { return solve_ex(a, b, left, true)[0]; }

FieldTensors inv_ex(const FieldTensor& a, bool check_errors) {
  check_square(a);
  return solve_system(a, any_field::eye(a.size(-1), {}, a.type(), Device::Cpu), check_errors);
}

FieldTensor inv(const FieldTensor& a) { return inv_ex(a, true)[0]; }

FieldTensor det(const FieldTensor& matrices) {
  check_square(matrices);
  const FieldTensor a = moved(matrices, Device::Cpu);
  const Lu lu(a, false);
  const FieldTensor parity = lu.parity();
  const auto product = [=](const FieldTensor& factors) { return parity * prod(diagonal_of(factors), Dims{-1}); };
  const auto gradient = [=, factors = FieldSaved(lu.factors), pivots = lu.pivots](const FieldTensor& g) {
    const FieldTensor invertible = nudge_zero_pivots(*factors);
    return scaled_inverse_adjoint(invertible, pivots, g * conj(product(invertible)));
  };
  return moved(FieldHistory("det", product(detach(lu.factors))).input(a, gradient).output(), matrices.device());
}

FieldTensors slogdet(const FieldTensor& matrices) {
  check_square(matrices);
  const FieldTensor a = moved(matrices, Device::Cpu);
  const Lu lu(a, false);
  const FieldTensor diagonal = diagonal_of(detach(lu.factors));
  const FieldTensor sign = lu.parity() * prod(sgn(diagonal), Dims{-1});
  const FieldTensor logarithm = sum(log(abs(diagonal)), Dims{-1});
  record_gradients("slogdet", {a}, {sign, logarithm},
                   [factors = FieldSaved(lu.factors), pivots = lu.pivots,
                    sign = FieldSaved::output(sign)](const FieldTensors& g) -> FieldTensors {
                     FieldTensor weights = or_zeros(g[1], real(*sign));
                     // A complex sign is exp(i angle), and the angle is the logarithm's imaginary part.
                     if (g[0].is_complex) weights = any_field::from_parts(weights.data, imag(g[0] * conj(*sign)));
                     return {scaled_inverse_adjoint(*factors, pivots, weights)};
                   });
  return {moved(sign, matrices.device()), moved(logarithm, matrices.device())};
}

FieldTensor logdet(const FieldTensor& a) {
  const FieldTensors parts = slogdet(a);
  if (a.is_complex) return any_field::from_parts(parts[1].data, angle(parts[0]));
  return where(lt(parts[0].data, 0), std::numeric_limits<double>::quiet_NaN(), parts[1].data);
}

}  // namespace tw::linalg
