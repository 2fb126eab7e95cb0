#pragma once

#include "ops/operands.h"

namespace tw {

using MaybeDevice = std::optional<Device>;

/// Sequences and counts are worked out in the widest float that the device has.
inline DType widest_float(Device device) { return capabilities(device).has_float64 ? DType::Float64 : DType::Float32; }

Tensor empty(const Dims& shape, DType dtype, Device device);
Tensor zeros(const Dims& shape, DType dtype, Device device);
Tensor ones(const Dims& shape, DType dtype, Device device);
Tensor full(const Dims& shape, Scalar value, DType dtype, Device device);

Tensor empty_like(const Tensor& input, MaybeDType dtype = {}, MaybeDevice device = {});
Tensor zeros_like(const Tensor& input, MaybeDType dtype = {}, MaybeDevice device = {});
Tensor ones_like(const Tensor& input, MaybeDType dtype = {}, MaybeDevice device = {});
Tensor full_like(const Tensor& input, Scalar value, MaybeDType dtype = {}, MaybeDevice device = {});

/// 0 to count - 1, as int32.
Tensor iota(int64_t count, Device device);
/// Each element's position along `dim`, as an int32 tensor that broadcasts against `like`.
Tensor positions_along(const Tensor& like, int dim);

Tensor arange(Scalar start, std::optional<Scalar> end, Scalar step, MaybeDType dtype, Device device);
Tensor linspace(double start, double end, int64_t steps, DType dtype, Device device);
Tensor logspace(double start, double end, int64_t steps, double base, DType dtype, Device device);
Tensor eye(int64_t rows, std::optional<int64_t> columns, DType dtype, Device device);

}  // namespace tw
