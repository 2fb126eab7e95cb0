#include "ops/diagonals.h"

#include "ops/arithmetic.h"
#include "ops/copying.h"
#include "ops/counting.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/rearranging.h"
#include "ops/scans.h"
#include "ops/stacking.h"
#include "ops/subscripts.h"
#include "ops/views.h"

namespace tw {
namespace {

/// How many elements lie on or below a diagonal, for an `offset` from -rows - 1 to columns.
int64_t lower_triangle_size(int64_t rows, int64_t columns, int64_t offset) {
  const auto sum_up_to = [](int64_t n) -> uint64_t { return n > 0 ? static_cast<uint64_t>(n) * (n + 1) / 2 : 0; };
  const auto without_right_edge = [&](int64_t shift) { return sum_up_to(shift + rows) - sum_up_to(shift); };
  return static_cast<int64_t>(without_right_edge(offset) - without_right_edge(offset - columns));
}

Tensor triangle_indices(int64_t rows, int64_t columns, int64_t offset, DType dtype, Device device, bool is_upper) {
  per_dimension({rows, columns}, 2, "row and col", 0);
  check(is_integer(dtype), kInvalidDType, "indices must be integers, but dtype is ", dtype);
  // An upper triangle is what the lower one of the next diagonal down leaves.
  const int64_t diagonal = std::clamp(offset, -rows, columns) - (is_upper ? 1 : 0);
  const int64_t lower_size = lower_triangle_size(rows, columns, diagonal);
  const int64_t total = is_upper ? rows * columns - lower_size : lower_size;
  checked_numel({2, total});

  const Tensor lower_counts = clip(to(iota(rows, device), DType::Int64) + (diagonal + 1), 0, columns);
  const Tensor counts = is_upper ? columns - lower_counts : lower_counts;
  const Tensor row = repeated_positions(counts, total);
  // A row's last element is at a known place, both in the result and in the matrix.
  const Tensor shifts = (is_upper ? Tensor(Operand(columns)) : lower_counts) - cumsum(counts, 0);
  return to(stack({row, iota(total, device) + gather_unchecked(shifts, 0, to(row, DType::Int32))}, 0), dtype);
}

}  // namespace

Tensor diag_embed(const Tensor& input, int64_t offset, int64_t dim1, int64_t dim2) {
  const int last = existing_dim(input, -1);
  const int64_t side = input.size(last) + std::abs(per_dimension({offset}, 1, "offset", -kMaxElements)[0]);
  const Dims dims = wrap_dims({dim1, dim2}, input.rank() + 1);
  Dims shape = input.shape().first(last);
  shape.insert(static_cast<int>(std::ranges::min(dims)), side);
  shape.insert(static_cast<int>(std::ranges::max(dims)), side);
  Tensor out = zeros(shape, input.dtype(), input.device());
  copy_(diagonal(out, offset, dim1, dim2), input);
  return out;
}

Tensor diagflat(const Tensor& input, int64_t offset) { return diag_embed(flatten(input), offset, 0, 1); }

Tensor diagonal_scatter(const Tensor& input, const Tensor& source, int64_t offset, int64_t dim1, int64_t dim2) {
  Tensor out = clone(input);
  replace_part(diagonal(out, offset, dim1, dim2), source);
  return out;
}

Tensor fill_diagonal_(const Tensor& self, Scalar value, bool wraps) {
  check(self.rank() == 2 || (self.rank() > 2 && self.shape() == Dims::filled(self.rank(), self.size(0))),
        kShapeMismatch, "expected a matrix, or more dimensions all of one size, but got shape ", self.shape());
  if (wraps && self.size(0) > self.size(1) + 1) {
    const Tensor mask = eq(fmod(positions_along(self, 0), self.size(1) + 1), positions_along(self, 1));
    return masked_fill(self, mask, value, Into::FirstOperand);
  }
  Tensor line = self;
  while (line.rank() > 1) line = diagonal(line, 0, 0, 1);
  fill_(line, value);
  return self;
}

Tensor block_diag(const Tensors& tensors) {
  if (tensors.empty()) return zeros({1, 0}, default_float, Device::Cpu);
  const Device device = common_device(tensors);
  Tensors rows = at_least(2, tensors);
  int64_t width = 0;
  for (const Tensor& block : rows) {
    check(block.rank() == 2, kShapeMismatch, "expected at most 2 dimensions, but got shape ", block.shape());
    width += block.size(1);
  }
  int64_t before = 0;
  for (Tensor& block : rows) {
    const auto blank = [&](int64_t columns) { return zeros({block.size(0), columns}, block.dtype(), device); };
    const int64_t own = block.size(1);
    block = cat({blank(before), to(block, block.dtype(), device), blank(width - before - own)}, 1);
    before += own;
  }
  return cat(rows, 0);
}

Tensor tril_indices(int64_t rows, int64_t columns, int64_t offset, DType dtype, Device device) {
  return triangle_indices(rows, columns, offset, dtype, device, false);
}

Tensor triu_indices(int64_t rows, int64_t columns, int64_t offset, DType dtype, Device device) {
  return triangle_indices(rows, columns, offset, dtype, device, true);
}

}  // namespace tw
