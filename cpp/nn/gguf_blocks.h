// GGUF's quantised block types, repacked without loss in the format of `QuantizedMatrix`.
#pragma once

#include "ops/operands.h"

namespace tw {

/// For a block type such as "Q4_K": the elements and the bytes in a block, and the bits and the group size of the
/// quantised matrix that holds it.
Dims gguf_block_layout(std::string_view type);

/// Repacks the whole blocks in `bytes` into a matrix's parts, from the matrix's block `first` on. All are contiguous
/// CPU tensors. Returns false if the scales and offsets are float16 and that rounded one; float32 always holds them.
bool repack_gguf_blocks(std::string_view type, const Tensor& bytes, int64_t first, const Tensor& codes,
                        const Tensor& scales, const Tensor& offsets);

}  // namespace tw
