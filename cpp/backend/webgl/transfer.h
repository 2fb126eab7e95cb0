#pragma once

#include <memory>

#include "backend/webgl/faults.h"
#include "core/backend.h"

namespace tw::webgl {

/// Copies a contiguous CPU view to a whole texture.
void upload(const View& source, const View& out);

/// A contiguous view's elements on the CPU, once the GPU has caught up.
View download(const View& source);
std::unique_ptr<PendingRead> begin_download(const View& source);

}  // namespace tw::webgl
