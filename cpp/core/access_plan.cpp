#include "core/access_plan.h"

namespace tw {

void collapse(Dims& shape, std::span<Dims> strides) {
  int rank = 0;
  for (int d = 0; d < shape.size(); ++d) {
    if (shape[d] == 1) continue;
    const auto continues = [&](const Dims& each) { return each[rank - 1] == each[d] * shape[d]; };
    if (rank > 0 && std::ranges::all_of(strides, continues)) {
      shape[rank - 1] *= shape[d];
    } else {
      shape[rank++] = shape[d];
    }
    for (Dims& each : strides) each[rank - 1] = each[d];
  }
  shape = rank > 0 ? shape.first(rank) : Dims{1};
  for (Dims& each : strides) each = rank > 0 ? each.first(rank) : Dims{1};
}

AccessPlan::AccessPlan(std::span<const View> inputs, const View& leader) {
  const Dims order = leader.memory_order();
  const auto reorder = [&](const Dims& dims) {
    Dims reordered;
    for (const int64_t d : order) reordered.push_back(dims[d]);
    return reordered;
  };
  shape = reorder(leader.shape);
  strides.reserve(inputs.size() + 1);
  for (const View& input : inputs) strides.push_back(reorder(input.strides));
  strides.push_back(reorder(leader.strides));
  collapse(shape, strides);
}

Access AccessPlan::access(size_t operand) const {
  if (shape.size() == 1 ? strides[operand][0] == 1 : strides[operand] == contiguous_strides(shape))
    return Access::Contiguous;
  const bool constant = std::ranges::all_of(strides[operand], [](int64_t stride) { return stride == 0; });
  return constant ? Access::Broadcast : Access::Strided;
}

Axis::Axis(const View& view, int start, int stop)
    : shape(view.shape.slice(start, stop)), strides(view.strides.slice(start, stop)) {
  collapse(shape, {&strides, 1});
}

StridedIterator::StridedIterator(const Dims& shape, const Dims& strides, int64_t start)
    : shape_(shape), strides_(strides), position_(shape) {
  for (int d = shape.size() - 1; d >= 0; --d) {
    position_[d] = start == 0 ? 0 : start % shape[d];
    offset_ += position_[d] * strides[d];
    if (start != 0) start /= shape[d];
  }
}

}  // namespace tw
