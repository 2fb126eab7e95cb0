#pragma once

#include "ops/operands.h"

namespace tw {

/// Rotary position embedding: turns pairs of the first `width` features by the angles whose cosines and sines are
/// given, which broadcast to [..., width / 2]. A pair is neighbours if `interleaved`, and otherwise width / 2 apart.
Tensor rotary_embedding(const Tensor& input, const Tensor& cosines, const Tensor& sines, int64_t width,
                        bool interleaved);

}  // namespace tw
