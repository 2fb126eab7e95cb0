#pragma once

#include "compile/buffer.h"

namespace tw::program {

struct Optimised {
  /// Computes the folded buffers. It need run again only when a buffer that it captures has been written.
  Commands prologue;
  Commands body;
};

/// Runs all the passes.
Optimised optimise(Commands commands);

/// Sets `Buffer::is_fixed`.
void find_fixed_buffers(Commands& commands);
/// Merges what follows a matrix product or a convolution into its epilogue: a bias or a batch norm, which work on
/// each column or channel; a residual; and any function of the result alone.
void fuse_epilogues(Commands& commands);
/// Merges each `Map` into the only other that reads it.
void fuse_maps(Commands& commands);
/// Keeps images channels-last from one convolution to the next, through the commands that can work on them so.
void prefer_channels_last(Commands& commands);

}  // namespace tw::program
