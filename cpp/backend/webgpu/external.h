// Copies that bypass wasm memory. A lent buffer is a GPUBuffer of the caller's, which JavaScript gives the interpreter
// for the length of the call.
#pragma once

#include "core/view.h"

namespace tw::webgpu {

/// A new view with the first elements of the lent buffer, which has `available` bytes.
View copy_from_lent_buffer(const Dims& shape, DType dtype, int64_t available);
/// Copies a contiguous view to the lent buffer, in whole words.
void copy_to_lent_buffer(const View& source);

/// The buffer of a new view, which JavaScript must fill at once.
uint32_t buffer_to_fill(const View& out);

}  // namespace tw::webgpu
