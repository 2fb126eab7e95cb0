// Singular values and eigenvalues.
#pragma once

#include "complex/tensor.h"

namespace tw::linalg {

/// U, S and Vᴴ.
FieldTensors svd(const FieldTensor& a, bool full_matrices);
Tensor svdvals(const FieldTensor& a);

/// The values and the vectors. `triangle` is 'L' or 'U'.
FieldTensors eigh(const FieldTensor& a, std::string_view triangle = "L");
Tensor eigvalsh(const FieldTensor& a, std::string_view triangle = "L");
FieldTensors eig(const FieldTensor& a);
FieldTensor eigvals(const FieldTensor& a);

}  // namespace tw::linalg
