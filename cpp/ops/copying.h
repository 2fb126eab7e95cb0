// Copies, conversions and writes in place.
#pragma once

#include "ops/operands.h"

namespace tw {

Tensor clone(const Tensor& input);
/// `memory_format` is 'contiguous_format', 'channels_last' or 'channels_last_3d'.
Tensor contiguous(const Tensor& input, std::string_view memory_format = "contiguous_format");
bool is_contiguous(const Tensor& input, std::string_view memory_format);
Tensor detach(const Tensor& input);

/// `input` itself if nothing changes.
Tensor to(const Tensor& input, DType dtype, Device device);
inline Tensor to(const Tensor& input, DType dtype) { return to(input, dtype, input.device()); }

/// Moves or converts a leaf and its gradient while it stays the same tensor, as modules do with their parameters.
void relocate(const Tensor& leaf, DType dtype, Device device);

Tensor copy_(const Tensor& self, const Tensor& source);
Tensor fill_(const Tensor& self, const Operand& value);
Tensor zero_(const Tensor& self);

/// `copy_` for a `value` that was computed from `self`. The gradient reaches the old `self` through `value` alone.
Tensor update(const Tensor& self, const Tensor& value);

/// Refuses writes that autograd or overlapping elements would make wrong.
void check_writable(const Tensor& self);
/// Requires that a result of this form can be written to `self` without changing its shape or dropping a category.
void check_holds(const Tensor& self, const Form& result);

/// `source`, or a copy of it if writing to `out` could change an element before it is read.
View apart_from(const View& source, const View& out);

/// Gives `self` the shape, strides and history of a view of it, as `t_` and its like do.
Tensor become_(const Tensor& self, const Tensor& view);
/// Puts a result in an op's `out`. One with no elements takes the result's shape.
Tensor deliver_(const Tensor& out, const Tensor& result);

}  // namespace tw
