// Placing values in bins and in sets. None of these reads back from a GPU.
#pragma once

#include <variant>

#include "ops/operands.h"

namespace tw {

Tensor bucketize(const Operand& input, const Tensor& boundaries, bool out_int32, bool right);
Tensor isin(const Operand& elements, const Operand& candidates, bool assume_unique, bool invert);

/// If `min` equals `max`, the range is the input's.
Tensor histc(const Tensor& input, int64_t bins, double min, double max);
/// The counts, and the edges. `bins` is their number, or their edges.
Tensors histogram(const Tensor& input, const std::variant<int64_t, Tensor>& bins,
                  const std::optional<std::vector<double>>& range, const OptionalTensor& weight, bool density);

}  // namespace tw
