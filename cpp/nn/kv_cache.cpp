#include "nn/kv_cache.h"

#include "ops/rearranging.h"

namespace tw {
namespace {

/// All of the row-major buffer of which `view` is the start along `dim`, if it has one of at least `length` positions.
std::optional<View> cache_buffer_of(const View& view, int dim, int64_t length) {
  const Dims shape = view.shape.with(dim, view.storage->count / numel(view.shape.with(dim, 1)));
  if (view.offset != 0 || shape[dim] < length || view.strides != contiguous_strides(shape)) return std::nullopt;
  return View{view.storage, 0, shape, view.strides};
}

/// Growing by half keeps the copying linear in the final length, and wastes less memory than doubling.
int64_t cache_capacity_for(int64_t length) {
  constexpr int64_t kGranule = 32;
  return round_up(length + length / 2, kGranule);
}

}  // namespace

Tensor append_to_cache(const Tensor& past, const Tensor& fresh, int64_t dim, bool may_extend) {
  if (past.rank() == 0 || past.rank() != fresh.rank()) return cat({past, fresh}, dim);
  const int d = wrap_dim(dim, past.rank());
  const int64_t length = past.size(d) + fresh.size(d);
  const Dims roomy = fresh.shape().with(d, cache_capacity_for(length));
  const bool are_alike = past.shape().with(d, fresh.size(d)) == fresh.shape() && past.dtype() == fresh.dtype() &&
                         past.device() == fresh.device();
  if (!are_alike || fresh.numel() == 0 || numel(roomy) > kMaxElements || is_tracked(past) || is_tracked(fresh))
    return cat({past, fresh}, dim);

  std::optional<View> buffer = may_extend ? cache_buffer_of(past.view(), d, length) : std::nullopt;
  if (!buffer || fresh.view().storage == buffer->storage) {
    buffer = View::empty(roomy, past.dtype(), past.device());
    copy(past.view(), buffer->slice(d, 0, past.size(d)));
  }
  copy(fresh.view(), buffer->slice(d, past.size(d), fresh.size(d)));
  return Tensor(buffer->slice(d, 0, length));
}

}  // namespace tw
