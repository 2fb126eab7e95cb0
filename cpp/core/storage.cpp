#include "core/storage.h"

namespace tw {

Ref<Storage> Storage::packed(int64_t offset, const Dims& shape, const Dims& strides, int64_t layout,
                             const std::function<Ref<Storage>()>& pack) {
  // The owner keeps an alias's copies too, so that a write through either forgets them all.
  std::vector<Packed>& cache = owner_->packed_;
  std::vector<int64_t> key{offset, layout, static_cast<int64_t>(dtype)};
  for (const Dims* dims : {&shape, &strides}) key.insert(key.end(), dims->begin(), dims->end());
  std::erase_if(cache, [](const Packed& each) { return each.elements->is_lost(); });
  if (const auto found = std::ranges::find(cache, key, &Packed::key); found != cache.end()) return found->elements;

  // The oldest copies are evicted until they hold less than the storage itself. So packed slices of one weight all
  // stay, while a second layout of the whole weight replaces the first.
  int64_t held = 0;
  for (const Packed& each : cache) held += each.elements->count;
  for (; held >= count && !cache.empty(); cache.erase(cache.begin())) held -= cache.front().elements->count;

  const Ref<Storage> elements = pack();
  elements->count_as_packed();
  cache.push_back({std::move(key), elements});
  return elements;
}

bool Storage::has_packed(const Storage* copy) const {
  return std::ranges::any_of(owner_->packed_, [&](const Packed& each) { return each.elements.get() == copy; });
}

void Storage::count_as_packed() {
  live_bytes(device) -= bytes_;
  packed_bytes(device) += bytes_;
  is_packed_copy_ = true;
}

}  // namespace tw
