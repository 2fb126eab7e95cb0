#pragma once

#include <memory>

#include "core/backend.h"

namespace tw::webgpu {

/// Copies a contiguous CPU view to a whole storage.
void upload(const View& source, const View& out);

/// Copies a contiguous view to a contiguous one on the CPU, once the GPU has caught up.
void download(const View& source, const View& out);
std::unique_ptr<PendingRead> begin_download(const View& source);
/// Ends such a read, once it is ready, by copying the bytes to where the host's `Read` wants them.
void deliver(PendingRead& read);

}  // namespace tw::webgpu
