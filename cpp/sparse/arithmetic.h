// Elementwise ops of which at least one operand is sparse. They align the operands on one sparsity pattern, and then
// run the dense op on the values.
#pragma once

#include "ops/pointwise.h"
#include "sparse/tensor.h"

namespace tw::sparse {

/// The result is sparse only if both operands are.
AnyTensor add(const AnyOperand& input, const AnyOperand& other, Scalar alpha, Scalar beta, Into into);
AnyTensor sub(const AnyOperand& input, const AnyOperand& other, Scalar alpha, Scalar beta, Into into);
/// The result's pattern is the intersection of the sparse operands' patterns.
AnyTensor mul(const AnyOperand& input, const AnyOperand& other, Scalar alpha, Into into);
/// The result has the pattern of the first sparse operand.
AnyTensor div(const AnyOperand& input, const AnyOperand& other, const std::optional<std::string>& mode, Scalar alpha,
              Into into);

/// The values of `input` at the entries of `mask`, which has the same shape.
Sparse sparse_mask(const AnyTensor& input, const Sparse& mask);

}  // namespace tw::sparse
