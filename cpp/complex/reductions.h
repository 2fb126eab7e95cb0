#pragma once

#include "complex/tensor.h"
#include "ops/reductions.h"
#include "ops/statistics.h"

namespace tw::any_field {

FieldTensor sum(const FieldTensor& input, const ReducedDims& dims = {}, bool keepdim = false, MaybeFieldType type = {});
FieldTensor mean(const FieldTensor& input, const ReducedDims& dims = {}, bool keepdim = false,
                 MaybeFieldType type = {});
FieldTensor prod(const FieldTensor& input, const ReducedDims& dims = {}, bool keepdim = false,
                 MaybeFieldType type = {});
FieldTensor cumsum(const FieldTensor& input, int64_t dim, MaybeFieldType type = {});
FieldTensor cumprod(const FieldTensor& input, int64_t dim, MaybeFieldType type = {});

Tensor vector_norm(const FieldTensor& input, double order, const ReducedDims& dims, bool keepdim,
                   MaybeFieldType type = {});
Tensor var(const FieldTensor& input, const DimsOrUnbiased& dims, bool unbiased, bool keepdim,
           std::optional<double> correction);
Tensor standard_deviation(const FieldTensor& input, const DimsOrUnbiased& dims, bool unbiased, bool keepdim,
                          std::optional<double> correction);

}  // namespace tw::any_field
