#include "core/view.h"

#include <cstdlib>

#include "core/backend.h"

namespace tw {
namespace {

View allocate(const Dims& shape, DType dtype, Device device, Contents contents) {
  View view{backend(device).allocate(dtype, checked_numel(shape), contents), 0, shape, contiguous_strides(shape)};
  if (StorageWatcher::current != nullptr) StorageWatcher::current->made(*view.storage, contents);
  return view;
}

/// The first and last bytes of storage that a view reads.
std::pair<int64_t, int64_t> extent(const View& view) {
  std::pair range{view.offset, view.offset};
  for (int d = 0; d < view.rank(); ++d) {
    (view.strides[d] < 0 ? range.first : range.second) += (view.shape[d] - 1) * view.strides[d];
  }
  const int size = item_size(view.dtype());
  return {range.first * size, range.second * size + size - 1};
}

class AliasStorage final : public Storage {
 public:
  AliasStorage(Storage& owner, DType dtype)
      : Storage(owner, dtype, checked_numel({owner.count * item_size(owner.dtype) / item_size(dtype)})),
        keeps_alive_(&owner) {}

  bool is_lost() const override { return owner().is_lost(); }

 private:
  Ref<Storage> keeps_alive_;
};

}  // namespace

View View::empty(const Dims& shape, DType dtype, Device device) {
  return allocate(shape, dtype, device, Contents::Undefined);
}

View View::zeros(const Dims& shape, DType dtype, Device device) {
  return allocate(shape, dtype, device, Contents::Zeros);
}

View View::empty(const Dims& shape, const Dims& order, DType dtype, Device device) {
  View view = empty(shape, dtype, device);
  view.strides = strides_in_order(shape, order);
  return view;
}

bool View::is_contiguous() const {
  int64_t expected = 1;
  for (int d = rank() - 1; d >= 0; --d) {
    if (shape[d] != 1 && strides[d] != expected) return shape.contains(0);
    expected *= shape[d];
  }
  return true;
}

bool View::overlaps_itself() const {
  const Dims order = memory_order();
  int64_t inner_span = 0;
  for (int i = rank() - 1; i >= 0; --i) {
    const int64_t d = order[i];
    if (shape[d] > 1 && strides[d] <= inner_span) return !shape.contains(0);
    inner_span += (shape[d] - 1) * strides[d];
  }
  return false;
}

bool View::overlaps(const View& other) const {
  if (!storage || !other.storage || !shares_memory(other) || numel() == 0 || other.numel() == 0) return false;
  const auto [low, high] = extent(*this);
  const auto [other_low, other_high] = extent(other);
  return low <= other_high && other_low <= high;
}

bool View::same_elements(const View& other) const {
  return storage == other.storage && offset == other.offset && shape == other.shape && strides == other.strides;
}

Dims View::memory_order() const {
  Dims order = Dims::iota(rank());
  const auto has_place = [&](int64_t d) { return shape[d] > 1 && strides[d] != 0; };
  for (int i = 0; i < rank(); ++i) {
    for (int j = i + 1; j < rank() && has_place(i); ++j) {
      if (has_place(j) && std::abs(strides[order[j]]) > std::abs(strides[order[i]])) std::swap(order[i], order[j]);
    }
  }
  return order;
}

View View::permute(const Dims& order) const {
  View view = *this;
  for (int d = 0; d < rank(); ++d) {
    view.shape[d] = shape[order[d]];
    view.strides[d] = strides[order[d]];
  }
  return view;
}

View View::transpose(int a, int b) const { return permute(Dims::iota(rank()).with(a, b).with(b, a)); }

View View::move_dim(int from, int to) const {
  Dims order = Dims::iota(rank());
  order.erase(from);
  order.insert(to, from);
  return permute(order);
}

View View::slice(int dim, int64_t start, int64_t count, int64_t step) const {
  View view = *this;
  if (count > 0) view.offset += start * strides[dim];
  if (count > 1) view.strides[dim] *= step;
  view.shape[dim] = count;
  return view;
}

View View::select(int dim, int64_t index) const {
  View view = slice(dim, index, 1);
  view.shape.erase(dim);
  view.strides.erase(dim);
  return view;
}

View View::unsqueeze(int dim) const {
  View view = *this;
  view.shape.insert(dim, 1);
  view.strides.insert(dim, dim < rank() ? shape[dim] * strides[dim] : 1);
  return view;
}

View View::split(int dim, int64_t outer) const {
  View view = *this;
  view.shape[dim] /= outer;
  view.strides.insert(dim, view.shape[dim] * strides[dim]);
  view.shape.insert(dim, outer);
  return view;
}

View View::expand(const Dims& target) const {
  if (shape == target) return *this;
  View view{storage, offset, target, Dims::filled(target.size(), 0)};
  const int added = target.size() - rank();
  for (int d = 0; d < rank(); ++d) {
    if (shape[d] == target[added + d]) view.strides[added + d] = strides[d];
  }
  return view;
}

std::optional<View> View::reshape(const Dims& target) const {
  View view{storage, offset, target, contiguous_strides(target)};
  if (is_contiguous()) return view;

  // From the innermost out, each target dimension must be cut from one run of evenly spaced source elements.
  int source = rank();
  int64_t run_length = 1;
  int64_t stride = 1;
  for (int d = target.size() - 1; d >= 0; --d) {
    while (run_length % target[d] != 0) {
      if (shape[--source] == 1) continue;
      if (run_length == 1) stride = strides[source];
      if (strides[source] != stride * run_length) return std::nullopt;
      run_length *= shape[source];
    }
    view.strides[d] = stride;
    stride *= target[d];
    run_length /= target[d];
  }
  return view;
}

View View::reinterpret(DType dtype) const {
  const int from = item_size(this->dtype());
  const int to = item_size(dtype);
  View view{alias_of(*storage, dtype), offset * from / to, shape, strides};
  if (from == to) return view;
  for (int64_t& stride : view.strides) stride = stride * from / to;
  view.shape.back() = shape.back() * from / to;
  view.strides.back() = 1;
  return view;
}

Ref<Storage> alias_of(const Storage& storage, DType dtype) {
  Storage& owner = storage.owner();
  if (dtype == owner.dtype) return Ref(&owner);
  Ref<Storage> alias = make_ref<AliasStorage>(owner, dtype);
  if (StorageWatcher::current != nullptr) StorageWatcher::current->aliased(*alias);
  return alias;
}

Scalar host_scalar(const View& view) {
  return visit_dtype(view.dtype(), [&]<class T>(T) {
    return Scalar(convert<std::conditional_t<std::is_integral_v<T>, int64_t, double>>(*view.data<T>()));
  });
}

}  // namespace tw
