#pragma once

#include "complex/tensor.h"
#include "ops/reductions.h"

namespace tw::any_field {

FieldTensor sum(const FieldTensor& input, const ReducedDims& dims = {}, bool keepdim = false, MaybeFieldType type = {});
FieldTensor mean(const FieldTensor& input, const ReducedDims& dims = {}, bool keepdim = false,
                 MaybeFieldType type = {});
FieldTensor prod(const FieldTensor& input, const ReducedDims& dims = {}, bool keepdim = false,
                 MaybeFieldType type = {});
FieldTensor cumsum(const FieldTensor& input, int64_t dim, MaybeFieldType type = {});
FieldTensor cumprod(const FieldTensor& input, int64_t dim, MaybeFieldType type = {});

}  // namespace tw::any_field
