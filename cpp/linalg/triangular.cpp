#include "linalg/triangular.h"

#include "linalg/matrices.h"
#include "ops/indexing.h"

namespace tw::linalg {
namespace {

FieldTensor solve_on_the_left(const FieldTensor& a, const FieldTensor& b, bool upper, bool unit) {
  const Routine routine = unit ? (upper ? Routine::SolveUnitUpper : Routine::SolveUnitLower)
                               : (upper ? Routine::SolveUpper : Routine::SolveLower);
  const FieldTensor x = run_routine(routine, a, b, {{{{b.size(-2), b.size(-1)}, b.type()}}})[0];
  const bool tracks_a = is_tracked(a);
  record_gradients("solve_triangular", {a, b}, {x},
                   [=, a = FieldSaved(a), x = FieldSaved::output(x)](const FieldTensors& g) -> FieldTensors {
                     const FieldTensor for_b = solve_on_the_left(adjoint(*a), g[0], !upper, unit);
                     if (!tracks_a) return {{}, for_b};
                     const FieldTensor full = -matmul(for_b, adjoint(*x));
                     return {upper ? triu(full, unit ? 1 : 0) : tril(full, unit ? -1 : 0), for_b};
                   });
  return x;
}

/// The gradient for a Hermitian A = L Lᴴ, from that for L (Murray, 2016).
FieldTensor cholesky_gradient(const FieldTensor& lower, const FieldTensor& gradient) {
  const FieldTensor product = matmul(adjoint(lower), gradient);
  const FieldTensor symmetric = (tril(product, 0) + adjoint(tril(product, -1))) * 0.5;
  return solve_triangular(lower, solve_triangular(adjoint(lower), symmetric, true), false, false);
}

/// The factor, and unless errors are checked, `info`.
FieldTensors factor_cholesky(const FieldTensor& a, bool upper, bool check_errors) {
  check_square(a);
  const Output outputs[]{{{a.size(-1), a.size(-1)}, a.type()}, {{}, DType::Int32}};
  FieldTensors results;
  {
    // If A = L Lᴴ, the upper factor of Aᵀ is Lᵀ.
    const GradMode off(false);
    results = run_routine(Routine::Cholesky, upper ? a : transposed(a), {}, {outputs, check_errors ? 1U : 2U});
    if (!upper) results[0] = transposed(results[0]);
  }
  results[0] =
      FieldHistory("cholesky", results[0])
          .input(a,
                 [=, factor = FieldSaved::output(results[0])](const FieldTensor& g) {
                   return upper ? cholesky_gradient(adjoint(*factor), adjoint(g)) : cholesky_gradient(*factor, g);
                 })
          .output();
  return results;
}

}  // namespace

FieldTensor solve_triangular(const FieldTensor& a, const FieldTensor& b, bool upper, bool left, bool unitriangular) {
  check_system(a, b, left);
  if (left) return solve_on_the_left(a, b, upper, unitriangular);
  return transposed(solve_on_the_left(transposed(a), transposed(b), !upper, unitriangular));
}

FieldTensor cholesky(const FieldTensor& a, bool upper) { return factor_cholesky(a, upper, true)[0]; }

FieldTensors cholesky_ex(const FieldTensor& a, bool upper, bool check_errors) {
  FieldTensors results = factor_cholesky(a, upper, check_errors);
  if (check_errors) results.push_back(any_field::zeros(batch_of(a), DType::Int32, a.device()));
  return results;
}

// As in PyTorch, the factor's gradient is that of Uᴴ U or L Lᴴ for a full matrix, and so is not triangular.
FieldTensor cholesky_solve(const FieldTensor& b, const FieldTensor& factor, bool upper) {
  check_system(factor, b, true);
  const FieldTensor values = detach(factor);
  const FieldTensor lower = upper ? adjoint(values) : values;
  const FieldTensor x = solve_triangular(adjoint(lower), solve_triangular(lower, detach(b), false), true);
  record_gradients("cholesky_solve", {b, factor}, {x},
                   [=, factor = FieldSaved(factor), x = FieldSaved::output(x)](const FieldTensors& g) -> FieldTensors {
                     const FieldTensor for_b = cholesky_solve(g[0], *factor, upper);
                     const FieldTensor half = matmul(for_b, adjoint(*x));
                     const FieldTensor for_matrix = -(half + adjoint(half));
                     return {for_b, upper ? matmul(*factor, for_matrix) : matmul(for_matrix, *factor)};
                   });
  return x;
}

FieldTensor cholesky_inverse(const FieldTensor& factor, bool upper) {
  check_square(factor, "input");
  require_none(eq(diagonal_of(factor), 0), kLinearAlgebraError,
               "the input matrix is singular: a diagonal element of its factor is zero");
  return cholesky_solve(identity_like(factor), factor, upper);
}

}  // namespace tw::linalg
