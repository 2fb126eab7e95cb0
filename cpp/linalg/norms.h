#pragma once

#include "complex/tensor.h"
#include "ops/norms.h"

namespace tw::linalg {

FieldTensor matrix_norm(const FieldTensor& a, const NormOrder& order, const Dims& dims, bool keepdim,
                        MaybeFieldType type);
/// The norm of vectors or of matrices, by the order and the number of dimensions.
FieldTensor norm(const FieldTensor& a, const NormOrder& order, const ReducedDims& dims, bool keepdim,
                 MaybeFieldType type);
FieldTensor cond(const FieldTensor& a, const NormOrder& order);

}  // namespace tw::linalg
