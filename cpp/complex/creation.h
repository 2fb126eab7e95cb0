#pragma once

#include "complex/tensor.h"

namespace tw::any_field {

FieldTensor empty(const Dims& shape, FieldType type, Device device);
FieldTensor zeros(const Dims& shape, FieldType type, Device device);
FieldTensor ones(const Dims& shape, FieldType type, Device device);
FieldTensor full(const Dims& shape, const FieldTensor& value, FieldType type, Device device);
FieldTensor fill_(const FieldTensor& self, const FieldTensor& value);
FieldTensor eye(int64_t rows, std::optional<int64_t> columns, FieldType type, Device device);
/// The ends are numbers or 0-d tensors. The result is complex, with the precision of `type`.
FieldTensor linspace(const FieldTensor& start, const FieldTensor& end, int64_t steps, FieldType type, Device device);
FieldTensor logspace(const FieldTensor& start, const FieldTensor& end, int64_t steps, double base, FieldType type,
                     Device device);

/// Each part is uniform in [0, 1).
FieldTensor rand(const Dims& shape, FieldType type, Device device);
/// A complex normal has a variance of 1/2 in each part.
FieldTensor randn(const Dims& shape, FieldType type, Device device);
FieldTensor normal_(const FieldTensor& self, double mean, double std);

/// real + i imag, broadcast.
FieldTensor cartesian(const Tensor& real, const Tensor& imag);
/// magnitude * exp(i angle).
FieldTensor polar(const Tensor& magnitude, const Tensor& angle);

}  // namespace tw::any_field
