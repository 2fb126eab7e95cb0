// Shaders have no 64-bit types, so a GPU keeps an int64 in 32 bits and refuses float64.
#pragma once

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/view.h"

namespace tw::gpu {

/// Refuses an int64 that 32 bits cannot hold.
inline int32_t narrow_int64(int64_t value, Device device) {
  check(std::in_range<int32_t>(value), kLimitExceeded, "the '", device, "' device holds int64 in 32 bits, and ", value,
        " does not fit; keep this tensor on 'cpu'");
  return static_cast<int32_t>(value);
}

/// A contiguous int64 view on the CPU as int32, for upload to `device`.
inline View narrow_int64(const View& source, Device device) {
  View words = View::empty(source.shape, DType::Int32, Device::Cpu);
  std::transform(source.data<int64_t>(), source.data<int64_t>() + source.numel(), words.data<int32_t>(),
                 [&](int64_t value) { return narrow_int64(value, device); });
  return words;
}

inline void refuse_float64(DType dtype, Device device) {
  check(dtype != DType::Float64, kInvalidDType, "the '", device,
        "' device has no float64; convert with to('float32') first");
}

}  // namespace tw::gpu
