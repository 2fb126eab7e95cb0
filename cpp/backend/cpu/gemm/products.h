// The kernels behind the product commands.
#pragma once

#include "lowering/contraction.h"

namespace tw::cpu {

/// Packs a float32 `b` of [batch, depth, columns] for the micro-kernel, a batch at a time, so that no second copy is
/// held. Its storage is row-major, with rows padded to whole tiles. Of the other operands, only the shapes are used.
void pack_b_in_place(const Contraction& product);
/// `contract`, with the elements of `b` taken from a storage that was packed for the same depth and columns.
void contract_packed(const Contraction& product, const Ref<Storage>& packed_b);

// Specialised kernels. Each returns false, having done nothing, if the work does not suit it.
bool try_gemv(const Contraction& product);
bool try_depthwise(const Convolution& command);
bool try_winograd(const Convolution& command);

}  // namespace tw::cpu
