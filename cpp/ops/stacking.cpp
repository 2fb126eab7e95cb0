#include "ops/stacking.h"

#include "ops/copying.h"
#include "ops/rearranging.h"
#include "ops/transfer.h"
#include "ops/views.h"

namespace tw {
namespace {

/// `cat` needs its operands on one device, where a 0-d CPU tensor may be mixed with any.
Tensors joinable(Tensors tensors) {
  const Device device = common_device(tensors);
  for (Tensor& tensor : tensors) tensor = to(tensor, tensor.dtype(), device);
  return tensors;
}

Cuts read_cuts(const Tensor& cuts) {
  check(is_integer(cuts.dtype()), kInvalidDType, "indicesOrSections must be integers, but are ", cuts.dtype());
  if (cuts.rank() == 0) return read_integer(cuts);
  check_rank(cuts, 1, "indicesOrSections");
  const View host = read_values(cuts, DType::Int64);
  return std::vector(host.data<int64_t>(), host.data<int64_t>() + host.numel());
}

Tensors split_evenly(const Tensor& input, const Cuts& cuts, int dim, int least_rank) {
  check(input.rank() >= least_rank, kShapeMismatch, "expected at least ", least_rank, " dimensions, but got shape ",
        input.shape());
  const auto* parts = std::get_if<int64_t>(&cuts);
  if (parts != nullptr && *parts > 0) {
    check(input.size(dim) % *parts == 0, kShapeMismatch, "dimension ", dim, " of shape ", input.shape(),
          " does not divide into ", *parts, " equal parts; use tensorSplit()");
  }
  return tensor_split(input, cuts, dim);
}

}  // namespace

Tensors at_least(int rank, const Tensors& tensors) {
  Tensors views;
  for (Tensor tensor : tensors) {
    while (tensor.rank() < rank) tensor = unsqueeze(tensor, tensor.rank() < 2 ? 0 : 2);
    views.push_back(tensor);
  }
  return views;
}

Dims common_shape(const std::vector<Dims>& shapes) {
  Dims common;
  for (const Dims& shape : shapes)
    common = broadcast_shapes(common, per_dimension(shape, shape.size(), "each size", 0));
  return common;
}

Tensors broadcast_tensors(const Tensors& tensors) {
  Dims shape;
  for (const Tensor& tensor : tensors) shape = broadcast_shapes(shape, tensor.shape());
  Tensors views;
  for (const Tensor& tensor : tensors) views.push_back(expand(tensor, shape));
  return views;
}

Tensor hstack(const Tensors& tensors) {
  return cat(at_least(1, joinable(tensors)), !tensors.empty() && tensors[0].rank() > 1 ? 1 : 0);
}

Tensor vstack(const Tensors& tensors) { return cat(at_least(2, joinable(tensors)), 0); }
Tensor dstack(const Tensors& tensors) { return cat(at_least(3, joinable(tensors)), 2); }

Tensor column_stack(const Tensors& tensors) {
  Tensors columns = joinable(tensors);
  for (Tensor& column : columns) column = column.rank() > 1 ? column : along(column, 0, 2);
  return cat(columns, 1);
}

Tensor cartesian_prod(const Tensors& tensors) {
  for (const Tensor& tensor : tensors) check_rank(tensor, 1, "each tensor");
  return tensors.size() == 1 ? tensors[0] : flatten(stack(meshgrid(tensors, "ij"), -1), 0, -2);
}

Tensors tensor_split(const Tensor& input, const Cuts& cuts, int64_t dim) {
  if (const auto* tensor = std::get_if<Tensor>(&cuts)) return tensor_split(input, read_cuts(*tensor), dim);
  const int d = existing_dim(input, dim);
  const int64_t size = input.size(d);
  if (const auto* parts = std::get_if<int64_t>(&cuts)) {
    std::vector<int64_t> sizes(per_dimension({*parts}, 1, "the number of sections", 1)[0], size / *parts);
    std::fill_n(sizes.begin(), size % *parts, size / *parts + 1);
    return split(input, sizes, d);
  }
  Tensors parts;
  int64_t start = 0;
  const auto cut_at = [&](int64_t index) {
    const int64_t stop = std::clamp<int64_t>(index < 0 ? index + size : index, 0, size);
    parts.push_back(slice(input, d, start, std::max<int64_t>(stop - start, 0)));
    start = stop;
  };
  std::ranges::for_each(std::get<std::vector<int64_t>>(cuts), cut_at);
  cut_at(size);
  return parts;
}

Tensors hsplit(const Tensor& input, const Cuts& cuts) { return split_evenly(input, cuts, input.rank() > 1 ? 1 : 0, 1); }
Tensors vsplit(const Tensor& input, const Cuts& cuts) { return split_evenly(input, cuts, 0, 2); }
Tensors dsplit(const Tensor& input, const Cuts& cuts) { return split_evenly(input, cuts, 2, 3); }

}  // namespace tw
