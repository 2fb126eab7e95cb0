// Elementwise ops of which at least one operand is sparse. They bring the operands to one pattern, and leave the
// arithmetic to the dense ops.
#pragma once

#include "ops/pointwise.h"
#include "sparse/tensor.h"

namespace tw::sparse {

/// Sparse only if both operands are.
AnyTensor add(const AnyOperand& input, const AnyOperand& other, Scalar alpha, Scalar beta, Into into);
AnyTensor sub(const AnyOperand& input, const AnyOperand& other, Scalar alpha, Scalar beta, Into into);
/// Has the entries that every sparse operand has.
AnyTensor mul(const AnyOperand& input, const AnyOperand& other, Scalar alpha, Into into);
/// Has the entries of the first sparse operand.
AnyTensor div(const AnyOperand& input, const AnyOperand& other, const std::optional<std::string>& mode, Scalar alpha,
              Into into);

/// The values of `input` at the entries of `mask`, which has the same shape.
Sparse sparse_mask(const AnyTensor& input, const Sparse& mask);

}  // namespace tw::sparse
