// Triangular systems, and the Cholesky factorisation.
#pragma once

#include "complex/tensor.h"

namespace tw::linalg {

FieldTensor solve_triangular(const FieldTensor& a, const FieldTensor& b, bool upper, bool left = true,
                             bool unitriangular = false);

FieldTensor cholesky(const FieldTensor& a, bool upper = false);
/// The factor, and `info`.
FieldTensors cholesky_ex(const FieldTensor& a, bool upper, bool check_errors);
FieldTensor cholesky_solve(const FieldTensor& b, const FieldTensor& factor, bool upper);
FieldTensor cholesky_inverse(const FieldTensor& factor, bool upper);

}  // namespace tw::linalg
