// Between tensors and the ways in which files store their elements. JavaScript only moves the bytes.
#pragma once

#include "ops/operands.h"

namespace tw {

/// Makes elements of the bytes that a file's reader has put at the start of a new CPU tensor, in place. `stored` is
/// the tensor's dtype, or 'bfloat16' for a float32 tensor, or 'uint64' for an int64 one.
void decode_(const Tensor& self, std::string_view stored, bool big_endian);

/// The elements in row-major order on the CPU; if `as_bfloat16`, rounded to that dtype.
Tensor encode(const Tensor& input, bool as_bfloat16);

}  // namespace tw
