#include "ops/indexing.h"

#include "ops/arithmetic.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/pointwise.h"
#include "ops/rearranging.h"
#include "ops/reductions.h"
#include "ops/scans.h"
#include "ops/scattering.h"
#include "ops/views.h"

namespace tw {

Tensor corner(const Tensor& tensor, const Tensor& index, int whole_dim) {
  check(tensor.rank() == index.rank(), kShapeMismatch, "an index of shape ", index.shape(),
        " must have as many dimensions as a tensor of shape ", tensor.shape());
  Tensor part = tensor;
  for (int d = 0; d < index.rank(); ++d) {
    if (d == whole_dim || index.size(d) == tensor.size(d)) continue;
    check(index.size(d) < tensor.size(d), kShapeMismatch, "an index of shape ", index.shape(),
          " is too large in dimension ", d, " for a tensor of shape ", tensor.shape());
    part = slice(part, d, 0, index.size(d));
  }
  return part;
}

Tensor indices_into(const Tensor& input, int dim, const Tensor& index, bool wrap) {
  return to(checked_indices(index, input.size(dim), wrap), DType::Int32, common_device({input, index}));
}

void require_none(const Tensor& violated, ErrorCode code, std::string message) {
  if (violated.numel() == 0) return;
  const Tensor any = violated.numel() == 1
                         ? Tensor(dense(violated.view(), DType::Int32))
                         : reduce(violated, Dims::iota(violated.rank()), Reduction::Max, DType::Int32);
  dispatch(Require{view(any, {}).view(), code, std::move(message)});
}

Tensor checked_indices(const Tensor& index, int64_t size, bool wrap) {
  check(is_integer(index.dtype()), kInvalidDType, "indices must be integers, but are ", index.dtype(),
        "; make them with { dtype: 'int64' }");
  check(size > 0 || index.numel() == 0, kIndexOutOfRange, "cannot index into an empty dimension");
  const int64_t lowest = wrap && !is_unsigned(index.dtype()) ? -size : 0;
  const Tensor is_outside = empty_like(index, DType::Int32);
  map(is_outside.view(), index.dtype(), [&](Term i) { return logical_or(lt(i, lowest), ge(i, size)); }, index.view());
  require_none(is_outside, kIndexOutOfRange, concat("an index is out of range for a dimension of size ", size));
  // Always a copy, so that the gradient cannot be misled by a later write to `index`.
  Tensor out = empty_like(index, DType::Int32);
  map(out.view(), index.dtype(), [&](Term i) { return wrap ? where(lt(i, 0), i + size, i) : i; }, index.view());
  return out;
}

Tensor gather_unchecked(const Tensor& input, int dim, const Tensor& index) {
  const Tensor out = empty(index.shape(), input.dtype(), input.device());
  dispatch(Gather{input.view(), index.view(), dim, out.view()});
  const auto gradient = [=, shape = input.shape()](const Tensor& g) {
    return scatter_unchecked(zeros(shape, g.dtype(), g.device()), dim, index, g, Reduction::Sum);
  };
  return History("gather").input(input, gradient).output(out);
}

Tensor gather(const Tensor& input, int64_t dim, const Tensor& index) {
  const Tensor source = at_least_1d(input);
  const int d = wrap_dim(dim, source.rank());
  const Tensor picks = indices_into(source, d, at_least_1d(index));
  if (index.numel() == 0) return reshape(slice(flatten(source), 0, 0, 0), index.shape());
  return view(gather_unchecked(corner(source, picks, d), d, picks), index.shape());
}

Tensor index_select(const Tensor& input, int64_t dim, const Tensor& index) {
  check(index.rank() <= 1, kShapeMismatch, "index must be 1-d, but has shape ", index.shape());
  if (input.rank() == 0) return view(index_select(unsqueeze(input, 0), dim, index), {});
  const int d = wrap_dim(dim, input.rank());
  return index_select_unchecked(input, d, indices_into(input, d, index));
}

Tensor index_select_unchecked(const Tensor& input, int dim, const Tensor& index) {
  return gather_unchecked(input, dim, expand(along(index, dim, input.rank()), input.shape().with(dim, index.numel())));
}

Tensor take_along_dim(const Tensor& input, const Tensor& indices, std::optional<int64_t> dim) {
  if (!dim) return take_along_dim(flatten(input), flatten(indices), 0);
  const int d = existing_dim(input, *dim);
  check_rank(indices, input.rank(), "indices");
  const Dims shape = broadcast_shapes(input.shape().with(d, 1), indices.shape().with(d, 1));
  return gather_unchecked(expand(input, shape.with(d, -1)), d,
                          expand(indices_into(input, d, indices, true), shape.with(d, -1)));
}

Tensor take_flat(const Tensor& input, const Tensor& index) {
  const Tensor flat = flatten(input);
  return view(gather_unchecked(flat, 0, flatten(indices_into(flat, 0, index, true))), index.shape());
}

Tensor masked_scatter(const Tensor& input, const Tensor& mask, const Tensor& source) {
  check_mask(mask);
  check_alike({input, source});
  const Device device = common_device({input, mask, source});
  const Dims shape = broadcast_shapes(input.shape(), mask.shape());
  const Tensor counts = cumsum(flatten(expand(to(mask, DType::Bool, device), shape)), 0, DType::Int32);
  require_none(gt(counts, source.numel()), kShapeMismatch,
               concat("the mask has more true elements than the ", source.numel(), " of source"));
  // A first element that no true one picks gives the others something to read, even if the source is empty.
  const Tensor supply = cat({zeros({1}, source.dtype(), device), flatten(to(source, source.dtype(), device))}, 0);
  return where(mask, view(gather_unchecked(supply, 0, minimum(counts, source.numel())), shape), input);
}

Tensors unravel_index(const Tensor& indices, const Dims& shape) {
  check(is_integer(indices.dtype()), kInvalidDType, "indices must be integers, but are ", indices.dtype());
  for (const int64_t size : shape)
    check(size > 0, kInvalidArgument, "each size must be positive, but shape is ", shape);
  Tensors coordinates(shape.size());
  Tensor rest = to(indices, DType::Int64);
  for (int d = shape.size() - 1; d >= 0; --d) {
    coordinates[d] = floored_remainder(rest, shape[d], Into::New);
    rest = floor_divide(rest, shape[d], Into::New);
  }
  return coordinates;
}

}  // namespace tw
