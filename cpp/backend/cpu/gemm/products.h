// The kernels behind the product commands.
#pragma once

#include "lowering/contraction.h"

namespace tw::cpu {

/// All of a float32 product's `b`, in the form that the micro-kernel reads. Only the shapes of the other operands
/// matter.
Ref<Storage> pack_b(const Contraction& product);
/// `contract`, with the elements of `b` taken from what `pack_b` gave for the same depth and columns.
void contract_packed(const Contraction& product, const Ref<Storage>& packed_b);

// Each of these says whether the work was of the kind that it does.
bool try_one_row(const Contraction& product);
bool try_depthwise(const Convolution& command);
bool try_winograd(const Convolution& command);

}  // namespace tw::cpu
