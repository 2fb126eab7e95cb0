#pragma once

#include "core/view.h"

namespace tw::webgl {

struct Options {
  /// Upper bounds on what the back end uses, whatever the GPU offers. Every WebGL 2 GPU in use has 4096 and 4.
  int max_texture_size = 16384;
  int max_draw_buffers = 8;
  /// Idle textures beyond this are deleted, least recently used first.
  int64_t max_pooled_bytes = int64_t{256} << 20;
  /// Whether KHR_parallel_shader_compile is enabled.
  bool compiles_in_parallel = false;
};

/// Makes the 'webgl' device available on the current OpenGL ES 3 context. The context must be in its default state,
/// which the back end then owns. Returns whether a trial draw worked.
bool install(const Options& options = {});
/// Checks that the GPU computes with 32 bits, infinities and NaN, and turns on any fallbacks that it needs for that.
/// Gives the check that failed in spite of them and how, or an empty string. Throws if the context is lost.
std::string self_test();
/// Deletes the back end's GL objects. No tensor may remain on the device.
void uninstall();

/// A [height, width, 4] uint8 view of a new texture, which is left bound for the caller to upload an image to.
View bind_image(int64_t height, int64_t width);

int64_t pooled_bytes();

}  // namespace tw::webgl
