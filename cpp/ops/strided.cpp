#include "ops/strided.h"

#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/pointwise.h"
#include "ops/scattering.h"
#include "ops/views.h"

namespace tw {
namespace {

/// The position in storage after a view's last element, or 0 if it has none.
int64_t end_of(const View& view) {
  int64_t end = view.offset + 1;
  for (int d = 0; d < view.rank(); ++d) end += (view.shape[d] - 1) * view.strides[d];
  return view.numel() > 0 ? end : 0;
}

}  // namespace

Tensor Geometry::within(const Tensor& storage) const {
  return make_view("as_strided", storage, {storage.view().storage, offset, shape, strides},
                   [geometry = *this](const Tensor& g) { return spread(g, geometry); });
}

Tensor spread(const Tensor& values, const Geometry& geometry) {
  Tensor storage = zeros({geometry.storage_count}, values.dtype(), values.device());
  const Tensor place = geometry.within(storage);
  if (!place.view().overlaps_itself()) {
    copy_(place, values);
    return storage;
  }
  const Tensor positions = geometry.within(iota(geometry.storage_count, values.device()));
  return scatter_add(storage, 0, flatten(positions), flatten(values));
}

Edge derive_view_edge(const Tensor& base, const View& view) {
  const auto gradient = [whole = Geometry(base.view()), part = Geometry(view)](const Tensor& g) {
    return whole.within(spread(g, part));
  };
  return History("as_strided").input(base, gradient).output(Tensor(view)).edge();
}

Tensor as_strided(const Tensor& input, const Dims& shape, const Dims& strides, std::optional<int64_t> storage_offset) {
  check(shape.size() == strides.size(), kInvalidArgument, "size ", shape, " and stride ", strides, " differ in length");
  const View& source = input.view();
  const View out{source.storage, per_dimension({storage_offset.value_or(source.offset)}, 1, "storageOffset", 0)[0],
                 shape, per_dimension(strides, strides.size(), "stride", 0)};
  checked_numel(shape);
  check(end_of(out) <= source.storage->count, kIndexOutOfRange, "size ", shape, " and stride ", strides,
        " from offset ", out.offset, " do not fit in a storage of ", source.storage->count, " elements");
  // A compiled function knows where its arguments' own elements lie, and nothing else about their storage.
  const bool depends_on_storage = storage_offset || end_of(out) > end_of(source);
  if (depends_on_storage && StorageWatcher::current != nullptr) StorageWatcher::current->touched(*source.storage);

  const auto gradient = [whole = Geometry(source), part = Geometry(out)](const Tensor& g) {
    Tensor shares = whole.within(spread(g, part));
    if (!shares.view().overlaps_itself()) return shares;
    // Positions of the input that are one element divide its gradient.
    return shares / whole.within(spread(ones(whole.shape, g.dtype(), g.device()), whole));
  };
  return make_view("as_strided", input, out, gradient);
}

}  // namespace tw
