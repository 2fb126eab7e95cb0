// Ops that drop a matrix's small singular values: its rank, its pseudoinverse, least squares and low-rank forms.
#pragma once

#include "complex/tensor.h"

namespace tw::linalg {

/// A number, or one for each matrix. Singular values up to max(atol, rtol * the largest) count as zero.
using Tolerance = std::optional<Operand>;

Tensor matrix_rank(const FieldTensor& a, const Tolerance& atol, bool hermitian, const Tolerance& rtol);
FieldTensor pinv(const FieldTensor& a, const Tolerance& rtol, bool hermitian = false, const Tolerance& atol = {});

/// The solution, the residuals, the rank and the singular values. `driver` chooses only which of those are left empty.
FieldTensors lstsq(const FieldTensor& a, const FieldTensor& b, std::optional<double> rcond,
                   const std::optional<std::string>& driver);

/// U, S and V of `a` less `offset`, for `rank` components, by the randomised method of Halko, Martinsson and Tropp.
FieldTensors svd_lowrank(const FieldTensor& a, int64_t rank, int64_t iterations,
                         const std::optional<FieldTensor>& offset);
FieldTensors pca_lowrank(const FieldTensor& a, std::optional<int64_t> rank, bool center, int64_t iterations);

}  // namespace tw::linalg
