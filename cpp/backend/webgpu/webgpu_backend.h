#pragma once

#include <emscripten/val.h>

namespace tw::webgpu {

/// Makes the 'webgpu' device available. `host` is the `Host` of js/webgpu/host.ts.
void install(emscripten::val host);
/// Gives up a lost device and all that was on it. The device throws until the next `install`.
void abandon();

/// Submits the work that has been queued.
void flush();
/// Frees the memory that a burst of work has left in the pool.
void rest();

}  // namespace tw::webgpu
