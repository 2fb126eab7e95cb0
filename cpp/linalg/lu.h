// The LU factorisation, and the solutions, inverses and determinants that come from it.
#pragma once

#include "complex/tensor.h"

namespace tw::linalg {

/// L and U in one matrix, and the pivots.
FieldTensors lu_factor(const FieldTensor& a, bool pivot);
/// P, L and U.
FieldTensors lu(const FieldTensor& a, bool pivot);
FieldTensor lu_solve(const FieldTensor& factors, const Tensor& pivots, const FieldTensor& b, bool left, bool adjoint);

/// Whether, as the right side of A X = B, `b` is a batch of vectors and not of matrices.
bool holds_vectors(const FieldTensor& a, const FieldTensor& b);

// Each `_ex` op gives its result and `info`.
FieldTensor solve(const FieldTensor& a, const FieldTensor& b, bool left = true);
FieldTensors solve_ex(const FieldTensor& a, const FieldTensor& b, bool left, bool check_errors);
FieldTensor inv(const FieldTensor& a);
FieldTensors inv_ex(const FieldTensor& a, bool check_errors);

FieldTensor det(const FieldTensor& a);
/// The sign, and the logarithm of the absolute value.
FieldTensors slogdet(const FieldTensor& a);
FieldTensor logdet(const FieldTensor& a);

}  // namespace tw::linalg
