#include "linalg/spectral.h"

#include "linalg/lu.h"
#include "linalg/matrices.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/pointwise.h"

namespace tw::linalg {
namespace {

/// Each element (i, j) of `a` over values[j] - values[i], with zeros on the diagonal.
FieldTensor over_gaps(const FieldTensor& a, const FieldTensor& values) {
  const Tensor on_diagonal = tw::eye(a.size(-1), {}, DType::Bool, a.device());
  return where(on_diagonal, 0, a / where(on_diagonal, 1, per_column(values) - per_row(values)));
}

FieldTensor skew(const FieldTensor& a) { return a - adjoint(a); }

/// A complex vector is defined only up to a phase, so a loss that depends on that has no gradient. The diagonal of
/// `overlap` has the loss's derivative for each phase as its imaginary part.
void require_phase_invariance(const FieldTensor& overlap) {
  constexpr double kTolerance = 1e-2;  // PyTorch's.
  if (!overlap.is_complex) return;
  require_none(gt(abs(imag(diagonal_of(detach(overlap)))), kTolerance), kAutogradError,
               "the loss depends on the phase of a complex eigenvector or singular vector, which is arbitrary");
}

/// The gradient for A = U S Vᴴ, with k columns in U and V (Townsend, 2016; Wan and Zhang, 2019).
FieldTensor svd_gradient(const FieldTensor& u, const FieldTensor& s, const FieldTensor& vh, const FieldTensor& for_u,
                         const FieldTensor& for_s, const FieldTensor& for_vh) {
  if (!for_u && !for_vh) return matmul(u * per_column(for_s), vh);
  const FieldTensor left = skew(matmul(adjoint(u), or_zeros(for_u, u)));
  const FieldTensor right = skew(matmul(vh, adjoint(or_zeros(for_vh, vh))));
  require_phase_invariance(left + right);
  FieldTensor diagonal = or_zeros(for_s, s);
  if (u.is_complex && for_u && for_vh) diagonal = diagonal + diagonal_of(left) / (s * 2);
  const FieldTensor core = over_gaps(left * per_column(s) + per_row(s) * right, s * s) + diagonal_matrix(diagonal);
  FieldTensor within = matmul(matmul(u, core), vh);
  // The vectors of the longer side can also turn out of the space that they span.
  if (for_u && u.size(-2) > u.size(-1)) {
    const FieldTensor scaled = for_u / per_column(s);
    return within + matmul(scaled - matmul(u, matmul(adjoint(u), scaled)), vh);
  }
  if (for_vh && vh.size(-1) > vh.size(-2)) {
    const FieldTensor scaled = for_vh / per_row(s);
    return within + matmul(u, scaled - matmul(matmul(scaled, adjoint(vh)), vh));
  }
  return within;
}

/// The gradient for A = V Λ V⁻¹, whose vectors have unit length (Boeddeker and others, 2017).
FieldTensor eig_gradient(const FieldTensor& values, const FieldTensor& vectors, const FieldTensor& for_values,
                         const FieldTensor& for_vectors, bool is_hermitian) {
  const FieldTensor rows = adjoint(vectors);
  FieldTensor product = per_row(or_zeros(for_values, values)) * rows;
  if (for_vectors) {
    const FieldTensor overlap = matmul(rows, for_vectors);
    require_phase_invariance(overlap);
    const FieldTensor turn =
        is_hermitian ? skew(overlap) * 0.5 : overlap - matmul(rows, vectors * per_column(real(diagonal_of(overlap))));
    product = product + matmul(over_gaps(turn, conj(values)), rows);
  }
  return is_hermitian ? matmul(vectors, product) : solve(rows, product);
}

/// Runs `Eigh` or `Eig` on `source`, which stands for `a`. A gradient needs the vectors even if the caller does not.
FieldTensors find_eigenvalues(Routine routine, const FieldTensor& a, const FieldTensor& source, bool wants_vectors) {
  const bool is_hermitian = routine == Routine::Eigh;
  const int64_t size = a.size(-1);
  const DType part = a.type().part;
  const Output outputs[]{{{size}, {part, !is_hermitian}}, {{size, size}, {part, a.is_complex || !is_hermitian}}};
  FieldTensors results = run_routine(routine, source, {}, {outputs, wants_vectors || is_tracked(a) ? 2U : 1U});
  if (!is_tracked(a)) return results;
  record_gradients(is_hermitian ? "eigh" : "eig", {a}, results,
                   [is_hermitian, type = a.type(), values = FieldSaved::output(results[0]),
                    vectors = FieldSaved::output(results[1], 1)](const FieldTensors& g) -> FieldTensors {
                     return {to(eig_gradient(*values, *vectors, g[0], g[1], is_hermitian), type)};
                   });
  return results;
}

FieldTensors find_hermitian_eigenvalues(const FieldTensor& a, std::string_view triangle, bool wants_vectors) {
  check_square(a);
  const bool is_upper = choose("UPLO", triangle, {"L", "U", "l", "u"}) % 2 == 1;
  return find_eigenvalues(Routine::Eigh, a, is_upper ? adjoint(a) : a, wants_vectors);
}

}  // namespace

FieldTensors svd(const FieldTensor& a, bool full_matrices) {
  check_matrices(a);
  const int64_t rows = a.size(-2);
  const int64_t columns = a.size(-1);
  const int64_t count = shorter_side(a);
  FieldTensors results = run_routine(Routine::Svd, a, {},
                                     {{{{count}, a.type().part},
                                       {{rows, full_matrices ? rows : count}, a.type()},
                                       {{full_matrices ? columns : count, columns}, a.type()}}});
  std::swap(results[0], results[1]);
  // The vectors beyond the first k are arbitrary, and as in PyTorch their gradients are ignored.
  record_gradients(
      "svd", {a}, results,
      [count, u = FieldSaved::output(results[0]), s = FieldSaved::output(results[1], 1),
       vh = FieldSaved::output(results[2], 2)](const FieldTensors& g) -> FieldTensors {
        return {svd_gradient(left_columns(*u, count), *s, top_rows(*vh, count), g[0] ? left_columns(g[0], count) : g[0],
                             g[1], g[2] ? top_rows(g[2], count) : g[2])};
      });
  return results;
}

Tensor svdvals(const FieldTensor& a) {
  if (is_tracked(a)) return svd(a, false)[1].data;
  check_matrices(a);
  return run_routine(Routine::Svd, a, {}, {{{{shorter_side(a)}, a.type().part}}})[0].data;
}

FieldTensors eigh(const FieldTensor& a, std::string_view triangle) {
  return find_hermitian_eigenvalues(a, triangle, true);
}

Tensor eigvalsh(const FieldTensor& a, std::string_view triangle) {
  return find_hermitian_eigenvalues(a, triangle, false)[0].data;
}

FieldTensors eig(const FieldTensor& a) {
  check_square(a);
  return find_eigenvalues(Routine::Eig, a, a, true);
}

FieldTensor eigvals(const FieldTensor& a) {
  check_square(a);
  return find_eigenvalues(Routine::Eig, a, a, false)[0];
}

}  // namespace tw::linalg
