#include "core/row_map.h"

#include <bit>
#include <numeric>

#include "core/backend.h"

namespace tw {
namespace {

/// The 2,048 places that a pass of the sort is writing to stay in L2.
constexpr int kMaxDigitBits = 11;

View fetch_rows(const View& source, const View& picks) {
  View out = View::empty(source.shape.with(0, picks.shape[0]), source.dtype(), source.device());
  dispatch(Gather{source, picks.unsqueeze(1).expand(out.shape), 0, out});
  return out;
}

/// Each pass but the last reduces pieces of the segments, and leaves their results as the entries of the next.
std::vector<Table> bounded_passes(Table starts) {
  constexpr int kLongest = ReduceSegments::kLongestOnGpu;
  const auto is_long = [](int32_t begin, int32_t end) { return end - begin > kLongest; };
  std::vector<Table> passes;
  for (auto bounds = starts.items(); std::ranges::adjacent_find(bounds, is_long) != bounds.end();
       bounds = starts.items()) {
    std::vector<int32_t> pieces;
    Table next(starts.size());
    next.items()[0] = 0;
    for (size_t s = 1; s < bounds.size(); ++s) {
      for (int64_t at = bounds[s - 1]; at < bounds[s]; at += kLongest) pieces.push_back(at);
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

Table::Table(std::span<const int32_t> items) : Table(std::ssize(items)) {
  std::ranges::copy(items, host_.data<int32_t>());
}

Table Table::iota(int64_t count) {
  Table table(count);
  std::iota(table.items().begin(), table.items().end(), 0);
  return table;
}

const View& Table::on(Device device) const {
  if (device == Device::Cpu || !host_) return host_;
  if (!uploaded_) {
    const View out = View::empty(host_.shape, DType::Int32, device);
    dispatch(Transfer{host_, out});
    uploaded_ = out;
  }
  return uploaded_;
}

void sort_by_key(Keys& keys, std::span<int32_t> items) {
  if (std::ranges::is_sorted(keys)) return;
  const int bits = std::bit_width(std::ranges::max(keys));
  const auto digit_bits = static_cast<int>(ceil_div(bits, ceil_div(bits, kMaxDigitBits)));
  const uint32_t mask = (1U << digit_bits) - 1;
  Keys moved_keys(keys.size());
  std::vector<int32_t> spare(items.size());
  int32_t* from = items.data();
  int32_t* to = spare.data();
  for (int shift = 0; shift < bits; shift += digit_bits) {
    std::vector<uint32_t> next(mask + 1);
    for (const uint64_t key : keys) ++next[key >> shift & mask];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    for (size_t i = 0; i < keys.size(); ++i) {
      const uint32_t place = next[keys[i] >> shift & mask]++;
      moved_keys[place] = keys[i];
      to[place] = from[i];
    }
    keys.swap(moved_keys);
    std::swap(from, to);
  }
  if (from != items.data()) std::ranges::copy(spare, items.begin());
}

RowMap::Inverse& RowMap::inverse() const {
  if (inverse_) return *inverse_;
  Inverse made;
  std::span<const int32_t> sorted = targets.items();
  std::vector<int32_t> reordered;
  if (!std::ranges::is_sorted(sorted)) {
    Keys keys(sorted.begin(), sorted.end());
    made.order = Table::iota(size());
    sort_by_key(keys, made.order.items());
    reordered.assign(keys.begin(), keys.end());
    sorted = reordered;
  }

  const bool is_mostly_empty = rows > 2 * size();
  std::vector<int32_t> starts;
  std::vector<int32_t> places;
  for (int32_t at = 0; at < size(); ++at) {
    if (at > 0 && sorted[at] == sorted[at - 1]) continue;
    if (is_mostly_empty) places.push_back(sorted[at]);
    const size_t segments = is_mostly_empty ? places.size() : sorted[at] + 1;
    while (starts.size() < segments) starts.push_back(at);
  }
  starts.resize((is_mostly_empty ? places.size() : rows) + 1, size());
  made.starts = Table(starts);
  if (is_mostly_empty) made.places = Table(places);
  return inverse_.emplace(std::move(made));
}

std::pair<int32_t, int32_t> RowMap::segment_of(int32_t row) const {
  const std::span starts = inverse().starts.items();
  if (!inverse().places) return {starts[row], starts[row + 1]};
  const std::span places = inverse().places.items();
  const auto found = std::ranges::equal_range(places, row);
  return {starts[found.begin() - places.begin()], starts[found.end() - places.begin()]};
}

const Table& RowMap::in_order(const Table& table) const {
  Inverse& cache = inverse();
  if (!cache.order) return table;
  if (const View& origin = table.on(Device::Cpu); !origin.same_elements(cache.picks_origin)) {
    Table picks(size());
    std::ranges::transform(cache.order.items(), picks.items().begin(),
                           [items = table.items()](int32_t entry) { return items[entry]; });
    cache.picks = std::move(picks);
    cache.picks_origin = origin;
  }
  return cache.picks;
}

View RowMap::run(ReduceSegments command) const {
  const Device device = command.source.device();
  Inverse& cache = inverse();
  if (device != Device::Cpu && cache.gpu_passes.empty()) cache.gpu_passes = bounded_passes(cache.starts);
  const std::span passes = device == Device::Cpu ? std::span(&cache.starts, 1) : std::span(cache.gpu_passes);
  for (const Table& starts : passes) {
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
      .picks = in_order(from.targets).on(source.device()),
      .weights = order ? fetch_rows(weights.unsqueeze(1), order) : weights,
  });
}

}  // namespace tw
