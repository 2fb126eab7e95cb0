#pragma once

#include <optional>

#include "core/scalar.h"
#include "core/shape.h"
#include "core/storage.h"

namespace tw {

/// A strided view of a storage, which is all that a back end knows of a tensor. Offset and strides count elements.
/// The methods that derive one view from another trust their arguments; `ops` validates first.
struct View {
  Ref<Storage> storage;
  int64_t offset = 0;
  Dims shape;
  Dims strides;

  static View empty(const Dims& shape, DType dtype, Device device);
  static View zeros(const Dims& shape, DType dtype, Device device);
  /// Dense, with its dimensions lying in memory in `order`, outermost first.
  static View empty(const Dims& shape, const Dims& order, DType dtype, Device device);

  explicit operator bool() const { return static_cast<bool>(storage); }
  DType dtype() const { return storage->dtype; }
  Device device() const { return storage->device; }
  int rank() const { return shape.size(); }
  int64_t numel() const { return tw::numel(shape); }

  /// The first element, on the CPU.
  std::byte* bytes() const { return storage->host() + offset * item_size(dtype()); }
  template <class T>
  T* data() const {
    return reinterpret_cast<T*>(storage->host()) + offset;
  }

  bool is_contiguous() const;
  /// Whether the elements fill one run of storage, in any order of dimensions.
  bool is_dense() const { return permute(memory_order()).is_contiguous(); }
  /// Whether two positions may be the same element.
  bool overlaps_itself() const;
  /// Whether both are views of one storage, or of aliases of one.
  bool shares_memory(const View& other) const { return &storage->owner() == &other.storage->owner(); }
  bool overlaps(const View& other) const;
  bool same_elements(const View& other) const;
  /// The dimensions from the largest stride to the smallest. Broadcast and size-1 dimensions keep their places.
  Dims memory_order() const;

  View permute(const Dims& order) const;
  View transpose(int a, int b) const;
  View move_dim(int from, int to) const;
  /// `count` positions along `dim`, `step` apart. Only the inputs of commands may have a negative step.
  View slice(int dim, int64_t start, int64_t count, int64_t step = 1) const;
  View select(int dim, int64_t index) const;
  View unsqueeze(int dim) const;
  /// Splits `dim` in two, the outer of size `outer`.
  View split(int dim, int64_t outer) const;
  View expand(const Dims& target) const;
  /// The same elements in another shape, if strides can express that.
  std::optional<View> reshape(const Dims& target) const;
  /// The same bytes as another dtype. If the sizes differ, so does the last dimension, whose stride must be 1.
  View reinterpret(DType dtype) const;
};

/// A storage of `dtype` over the memory of another. The back end must be able to alias the two dtypes.
Ref<Storage> alias_of(const Storage& storage, DType dtype);

/// The first element of a view on the CPU.
Scalar host_scalar(const View& view);

}  // namespace tw
