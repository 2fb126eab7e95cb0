#pragma once

#include "compile/buffer.h"

namespace tw::compile {

struct Optimised {
  /// Computes the folded buffers. It need run again only when a buffer that it captures has been written.
  Commands prologue;
  Commands body;
};

/// Runs all the passes.
Optimised optimise(Commands commands);

/// Sets `Buffer::is_invariant`.
void find_invariant_buffers(Commands& commands);
/// Merges what follows a matrix product or a convolution into its epilogue: a bias or a batch norm, which work on
/// each column or channel; a residual; and any function of the result alone.
void fuse_epilogues(Commands& commands);
/// Merges a `Map` into the next one, if that is the only reader of its result.
void fuse_maps(Commands& commands);
/// Keeps images channels-last from one convolution to the next, as far as the commands between them allow it.
void prefer_channels_last(Commands& commands);

}  // namespace tw::compile
