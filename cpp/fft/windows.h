// Window functions, and the frequencies of a transform's results.
#pragma once

#include "ops/operands.h"

namespace tw::fft {

// A periodic window is the symmetric one that is one longer, without its last point.
Tensor hamming_window(int64_t length, bool periodic, double alpha, double beta, DType dtype, Device device);
Tensor hann_window(int64_t length, bool periodic, DType dtype, Device device);
Tensor blackman_window(int64_t length, bool periodic, DType dtype, Device device);
Tensor bartlett_window(int64_t length, bool periodic, DType dtype, Device device);
Tensor kaiser_window(int64_t length, bool periodic, double beta, DType dtype, Device device);

Tensor fftfreq(int64_t size, double spacing, DType dtype, Device device);
Tensor rfftfreq(int64_t size, double spacing, DType dtype, Device device);

}  // namespace tw::fft
