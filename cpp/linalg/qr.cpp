#include "linalg/qr.h"

#include "linalg/matrices.h"
#include "linalg/triangular.h"

namespace tw::linalg {
namespace {

/// The lower triangle, with half of the diagonal.
FieldTensor lower_half(const FieldTensor& a) { return (tril(a, 0) + tril(a, -1)) * 0.5; }

/// The gradient for A, whose first columns must be independent (Roberts and Roberts, 2020).
FieldTensor qr_gradient(const FieldTensor& q, const FieldTensor& r, const FieldTensor& for_q,
                        const FieldTensor& for_r) {
  const FieldTensor corner = adjoint(left_columns(r, r.size(-2)));
  const auto over_r = [&](const FieldTensor& x) { return solve_triangular(corner, x, false, false); };
  const FieldTensor gap = matmul(r, adjoint(for_r)) - matmul(adjoint(for_q), q);
  if (r.size(-2) == r.size(-1)) {
    const FieldTensor half = lower_half(gap);
    return over_r(for_q + matmul(q, half + adjoint(half)));
  }
  return matmul(q, for_r + pad_to(over_r(lower_half(gap - adjoint(gap))), r));
}

}  // namespace

FieldTensors qr(const FieldTensor& a, std::string_view mode) {
  check_matrices(a);
  choose("mode", mode, {"reduced", "complete", "r"});
  const bool has_q = mode != "r";
  const int64_t inner = mode == "complete" ? a.size(-2) : shorter_side(a);
  const Output outputs[]{{{inner, a.size(-1)}, a.type()}, {{a.size(-2), inner}, a.type()}};
  const FieldTensors results = run_routine(Routine::Qr, a, {}, {outputs, has_q ? 2U : 1U});
  const FieldTensor q = has_q ? results[1] : any_field::empty({0}, a.type(), a.device());
  const FieldTensor& r = results[0];
  const bool is_reduced = has_q && inner == shorter_side(a);
  record_gradients("qr", {a}, {q, r},
                   [=, q = FieldSaved::output(q), r = FieldSaved::output(r, 1)](const FieldTensors& g) -> FieldTensors {
                     check(is_reduced, kAutogradError, "qr needs mode 'reduced' for a gradient at this shape");
                     return {qr_gradient(*q, *r, or_zeros(g[0], *q), or_zeros(g[1], *r))};
                   });
  return {q, r};
}

}  // namespace tw::linalg
