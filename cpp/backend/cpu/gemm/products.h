// The kernels behind the product commands.
#pragma once

#include <functional>

#include "lowering/contraction.h"

namespace tw::cpu {

/// Packs a float32 `b` of [batch, depth, columns] for the micro-kernel, a batch at a time, so that no second copy is
/// held. Its storage is row-major, with rows padded to whole tiles. Of the other operands, only the shapes are used.
void pack_b_in_place(const Contraction& product);
/// `contract`, with the elements of `b` taken from a storage that was packed for the same depth and columns.
void contract_packed(const Contraction& product, const Ref<Storage>& packed_b);

/// Writes part of a `b` as the micro-kernel's panels, one after another. `k` is a multiple of `kPackerDepth`.
using PanelPacker = std::function<void(int64_t k, int depth, int64_t column, int columns, float* panels)>;
inline constexpr int kPackerDepth = 32;
/// A float32 `contract` without batches, whose `b` gives only its shape, and `packer` its elements.
void contract_with_packer(const Contraction& product, const PanelPacker& packer);

// Specialised kernels. Each returns false, having done nothing, if the work does not suit it.
bool try_gemv(const Contraction& product);
bool try_depthwise(const Convolution& command);
bool try_winograd(const Convolution& command);

}  // namespace tw::cpu
