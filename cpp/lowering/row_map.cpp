#include "lowering/row_map.h"

#include <bit>
#include <numeric>

#include "core/backend.h"
#include "core/override.h"

namespace tw {
namespace {

/// The 1,024 places that a pass of the sort is writing to stay in the cache.
constexpr int kMaxDigitBits = 10;
constexpr uint32_t kMaxInsertionSort = 24;

/// Part of the arrays that are being sorted.
struct Run {
  uint64_t* keys;
  int32_t* items;

  Run operator+(uint32_t offset) const { return {keys + offset, items + offset}; }
};

/// `to` may be `from`.
void insertion_sort(Run from, Run to, uint32_t count) {
  for (uint32_t i = 0; i < count; ++i) {
    const uint64_t key = from.keys[i];
    const int32_t item = from.items[i];
    uint32_t place = i;
    for (; place > 0 && to.keys[place - 1] > key; --place) {
      to.keys[place] = to.keys[place - 1];
      to.items[place] = to.items[place - 1];
    }
    to.keys[place] = key;
    to.items[place] = item;
  }
}

/// Sorts `from` by the low `bits` of its keys, into `other` if it `moves`. The highest digit comes first, so that only
/// one pass ranges over more memory than the cache holds. Each level takes at least four bits, which bounds the depth.
void radix_sort(Run from, Run other, uint32_t count, int bits, bool moves) {
  if (count <= kMaxInsertionSort || bits == 0) return insertion_sort(from, moves ? other : from, count);
  const int digit_bits = std::min({bits, kMaxDigitBits, std::bit_width(count) - 1});
  const int shift = bits - digit_bits;
  const uint32_t mask = (1U << digit_bits) - 1;
  std::vector<uint32_t> next(mask + 1);
  for (uint32_t i = 0; i < count; ++i) ++next[from.keys[i] >> shift & mask];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t place = next[from.keys[i] >> shift & mask]++;
    other.keys[place] = from.keys[i];
    other.items[place] = from.items[i];
  }
  uint32_t begin = 0;
  for (const uint32_t end : next) {
    if (end > begin) radix_sort(other + begin, from + begin, end - begin, shift, !moves);
    begin = end;
  }
}

View fetch_rows(const View& source, const View& picks) {
  View out = View::empty(source.shape.with(0, picks.shape[0]), source.dtype(), source.device());
  dispatch(Gather{source, picks.unsqueeze(1).expand(out.shape), 0, out});
  return out;
}

/// The segment starts for each pass of a reduction in which no segment has more than `longest` entries. Each pass but
/// the last reduces pieces of the segments, and its results are the entries of the next pass.
std::vector<IndexTable> bounded_passes(IndexTable starts, int longest) {
  const auto is_long = [=](int32_t begin, int32_t end) { return end - begin > longest; };
  std::vector<IndexTable> passes;
  for (auto bounds = starts.items(); std::ranges::adjacent_find(bounds, is_long) != bounds.end();
       bounds = starts.items()) {
    std::vector<int32_t> pieces;
    IndexTable next(starts.size());
    next.items()[0] = 0;
    for (size_t s = 1; s < bounds.size(); ++s) {
      for (int64_t at = bounds[s - 1]; at < bounds[s]; at += longest) pieces.push_back(at);
      next.items()[s] = std::ssize(pieces);
    }
    pieces.push_back(bounds.back());
    passes.emplace_back(pieces);
    starts = std::move(next);
  }
  passes.push_back(std::move(starts));
  return passes;
}

}  // namespace

IndexTable::IndexTable(int64_t count) : host_(View::empty({count}, DType::Int32, Device::Cpu)) {
  host_.storage->touch();
}

IndexTable::IndexTable(std::span<const int32_t> items) : IndexTable(std::ssize(items)) {
  std::ranges::copy(items, host_.data<int32_t>());
}

IndexTable IndexTable::iota(int64_t count) {
  IndexTable table(count);
  std::iota(table.items().begin(), table.items().end(), 0);
  return table;
}

std::span<int32_t> IndexTable::items() const {
  const Override unwatched(StorageWatcher::current, nullptr);
  return {host_.data<int32_t>(), static_cast<size_t>(size())};
}

const View& IndexTable::on(Device device) const {
  if (device == Device::Cpu || !host_) return host_;
  if (!uploaded_ || uploaded_.device() != device || uploaded_.storage->is_lost()) {
    const View out = View::empty(host_.shape, DType::Int32, device);
    dispatch(Transfer{host_, out});
    uploaded_ = out;
  }
  return uploaded_;
}

void sort_by_key(Keys& keys, std::span<int32_t> items) {
  if (std::ranges::is_sorted(keys)) return;
  const auto spare_keys = std::make_unique_for_overwrite<uint64_t[]>(keys.size());
  const auto spare_items = std::make_unique_for_overwrite<int32_t[]>(keys.size());
  radix_sort({keys.data(), items.data()}, {spare_keys.get(), spare_items.get()}, keys.size(),
             std::bit_width(std::ranges::max(keys)), false);
}

RowMap::Inverse RowMap::invert_by_counting() const {
  Inverse made{.starts = IndexTable(rows + 1)};
  const std::span rows_of = targets.items();
  const std::span starts = made.starts.items();
  std::ranges::fill(starts, 0);
  for (const int32_t row : rows_of) ++starts[row + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  if (std::ranges::is_sorted(rows_of)) return made;
  made.order = IndexTable(size());
  const std::span order = made.order.items();
  std::vector<int32_t> next(starts.begin(), starts.end());
  for (size_t entry = 0; entry < order.size(); ++entry) order[next[rows_of[entry]]++] = entry;
  return made;
}

RowMap::Inverse RowMap::invert_by_sorting() const {
  Keys keys(targets.items().begin(), targets.items().end());
  const IndexTable order = std::ranges::is_sorted(keys) ? IndexTable() : IndexTable::iota(size());
  if (order) sort_by_key(keys, order.items());
  std::vector<int32_t> starts;
  std::vector<int32_t> places;
  for (size_t at = 0; at < keys.size(); ++at) {
    if (at > 0 && keys[at] == keys[at - 1]) continue;
    starts.push_back(at);
    places.push_back(keys[at]);
  }
  starts.push_back(size());
  return {order, IndexTable(starts), IndexTable(places)};
}

RowMap::Inverse& RowMap::inverse() const {
  if (!inverse_) inverse_ = rows > 2 * size() ? invert_by_sorting() : invert_by_counting();
  return *inverse_;
}

std::pair<int32_t, int32_t> RowMap::segment_of(int32_t row) const {
  const std::span starts = inverse().starts.items();
  if (!inverse().places) return {starts[row], starts[row + 1]};
  const std::span places = inverse().places.items();
  const auto found = std::ranges::equal_range(places, row);
  return {starts[found.begin() - places.begin()], starts[found.end() - places.begin()]};
}

View RowMap::in_order(const IndexTable& table, Device device) const {
  Inverse& cache = inverse();
  if (!cache.order) return table.on(device);
  if (const View& origin = table.on(Device::Cpu); !origin.same_elements(cache.picks_origin)) {
    IndexTable picks(size());
    std::ranges::transform(cache.order.items(), picks.items().begin(),
                           [items = table.items()](int32_t entry) { return items[entry]; });
    cache.picks = std::move(picks);
    cache.picks_origin = origin;
  }
  return cache.picks.on(device);
}

View RowMap::run(ReduceSegments command) const {
  const Device device = command.source.device();
  Inverse& cache = inverse();
  std::vector<IndexTable>& passes = cache.passes[static_cast<int>(device)];
  if (passes.empty()) passes = bounded_passes(cache.starts, capabilities(device).max_segment_length);
  for (const IndexTable& starts : passes) {
    const bool is_last = &starts == &passes.back();
    command.starts = starts.on(device);
    if (is_last) command.places = cache.places.on(device);
    command.out =
        View::empty(command.source.shape.with(0, is_last ? rows : starts.size() - 1), command.source.dtype(), device);
    dispatch(command);
    command = {.reduction = command.reduction, .source = command.out};
  }
  return command.source;
}

View RowMap::fetch(const View& source) const { return fetch_rows(source, targets.on(source.device())); }

View RowMap::reduce(Reduction reduction, const View& source) const {
  return run({.reduction = reduction, .source = source, .picks = inverse().order.on(source.device())});
}

View RowMap::weighted_sums(const View& weights, const RowMap& from, const View& source) const {
  const View& order = inverse().order.on(source.device());
  return run({
      .reduction = Reduction::Sum,
      .source = source,
      .picks = in_order(from.targets, source.device()),
      .weights = order ? fetch_rows(weights.unsqueeze(1), order) : weights,
  });
}

}  // namespace tw
