#pragma once

#include <memory>

#include "backend/gpu/narrowing.h"
#include "backend/webgl/faults.h"
#include "core/backend.h"

namespace tw::webgl {

/// Copies a contiguous CPU view to a whole texture.
void upload(const View& source, const View& out);

/// A contiguous view's elements on the CPU, once the GPU has caught up.
View download(const View& source);
std::unique_ptr<PendingRead> begin_download(const View& source);

inline int32_t narrow_int64(int64_t value) { return gpu::narrow_int64(value, Device::WebGl); }

}  // namespace tw::webgl
