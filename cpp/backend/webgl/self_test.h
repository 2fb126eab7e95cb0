#pragma once

namespace tw::webgl {

/// Sets the context's `tile_rows` to the most render targets that a trial draw fills. MAX_DRAW_BUFFERS cannot be
/// trusted: an iPhone reports 8, but allows only 512 or 256 bits a pixel in all, and each of our targets has 128.
/// Returns false if even a draw to one target fails.
bool choose_tile_rows();

}  // namespace tw::webgl
