#include "ops/strided.h"

#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/scattering.h"
#include "ops/views.h"

namespace tw {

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

}  // namespace tw
