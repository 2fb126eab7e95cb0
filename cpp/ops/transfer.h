// Moves data between devices. Every read of a tensor's values by host code goes through this file, so these are the
// only places where an op can wait for a GPU.
#pragma once

#include "ops/operands.h"

namespace tw {

/// `view` itself if it is on `device`, and otherwise a copy there.
View on_device(const View& view, Device device);

/// The elements as `dtype`, in row-major order on the CPU. They are shared with `tensor` if it is already like that.
View read_values(const Tensor& tensor, DType dtype);

/// The value of a one-element tensor.
int64_t read_integer(const Tensor& tensor);
double read_double(const Tensor& tensor);

/// Starts copying the elements to the CPU, in row-major order, without waiting for the device.
std::unique_ptr<PendingRead> begin_read(const Tensor& tensor);

}  // namespace tw
