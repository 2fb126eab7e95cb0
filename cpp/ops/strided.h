// Views whose only known relation to their base is where both lie in one storage, and their gradients.
#pragma once

#include "ops/operands.h"

namespace tw {

/// Where a view lies in its storage, without keeping that alive.
struct Geometry {
  int64_t storage_count;
  int64_t offset;
  Dims shape;
  Dims strides;

  explicit Geometry(const View& view)
      : storage_count(view.storage->count), offset(view.offset), shape(view.shape), strides(view.strides) {}

  /// The same place in a flat tensor that stands for the whole storage.
  Tensor within(const Tensor& storage) const;
};

/// A flat tensor for the whole storage, with `values` where the view lies, summed if it overlaps, and zeros elsewhere.
Tensor spread(const Tensor& values, const Geometry& geometry);

/// For `Tensor::derive_view_edge`.
Edge derive_view_edge(const Tensor& base, const View& view);

/// Any view of the input's storage. `storage_offset` counts from the start of that, and defaults to the input's.
Tensor as_strided(const Tensor& input, const Dims& shape, const Dims& strides, std::optional<int64_t> storage_offset);

}  // namespace tw
