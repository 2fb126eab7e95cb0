// The kernels behind the product commands.
#pragma once

#include "lowering/contraction.h"

namespace tw::cpu {

/// Packs all of a float32 product's `b` for the micro-kernel. Of the other operands, only the shapes are used.
Ref<Storage> pack_b(const Contraction& product);
/// `contract`, with the elements of `b` taken from what `pack_b` gave for the same depth and columns.
void contract_packed(const Contraction& product, const Ref<Storage>& packed_b);

// Specialised kernels. Each returns false, having done nothing, if the work does not suit it.
bool try_gemv(const Contraction& product);
bool try_depthwise(const Convolution& command);
bool try_winograd(const Convolution& command);

}  // namespace tw::cpu
