// Index structure that is prepared on the CPU, once, for kernels on either device.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/commands.h"

namespace tw {

/// A list of int32 that is filled on the CPU, and uploaded to a GPU when first used there.
class IndexTable {
 public:
  IndexTable() = default;
  explicit IndexTable(int64_t count);
  explicit IndexTable(std::span<const int32_t> items);
  /// Shares a contiguous view that will not be written again.
  explicit IndexTable(View host) : host_(std::move(host)) {}
  /// 0 to count - 1.
  static IndexTable iota(int64_t count);

  explicit operator bool() const { return static_cast<bool>(host_); }
  int64_t size() const { return host_.numel(); }
  /// A table never changes after its first use, so a trace does not treat this as a read of a tensor's values.
  std::span<int32_t> items() const;
  /// Undefined if the table is.
  const View& on(Device device) const;

 private:
  View host_;
  mutable View uploaded_;
};

using Keys = std::vector<uint64_t>;

/// Sorts `keys` in linear time, whatever their range, moving `items` with them. Ties keep their order.
void sort_by_key(Keys& keys, std::span<int32_t> items);

/// Maps each entry of a sparse tensor to a row of a dense matrix. Gathering rows for the entries needs only `targets`.
/// A segment reduction of the entries into their rows needs the inverted index, in CSR form. That is built on first
/// use, in time proportional to the number of entries. Matrices are contiguous, and for a reduction, of a compute type.
class RowMap {
 public:
  RowMap(IndexTable targets, int64_t rows) : targets(std::move(targets)), rows(rows) {}

  int64_t size() const { return targets.size(); }

  /// out[e] = source[targets[e]].
  View fetch(const View& source) const;
  /// out[r] = the reduction of the source[e] whose target is r; with none, 1 for `Prod` and otherwise 0.
  View reduce(Reduction reduction, const View& source) const;
  /// out[r] = the sum of weights[e] * source[from.targets[e]] over the entries whose target is r.
  View weighted_sums(const View& weights, const RowMap& from, const View& source) const;

  /// The entries, in order of their targets.
  IndexTable order() const { return inverse().order ? inverse().order : IndexTable::iota(size()); }
  int32_t count_entries(int32_t row) const {
    const auto [begin, end] = segment_of(row);
    return end - begin;
  }
  /// Calls `visit` with each entry whose target is `row`, in order.
  template <class Visit>
  void for_each_entry(int32_t row, const Visit& visit) const {
    const IndexTable& order = inverse().order;
    for (auto [at, end] = segment_of(row); at < end; ++at) visit(order ? order.items()[at] : at);
  }

  const IndexTable targets;
  const int64_t rows;

 private:
  struct Inverse {
    IndexTable order;   ///< The entries by target. Undefined if they already are.
    IndexTable starts;  ///< Of each segment in that order, and then the end.
    IndexTable places;  ///< Where most rows are empty, only the others have segments, and these are their rows.
    /// For each device, the segment starts of each pass.
    std::array<std::vector<IndexTable>, kDeviceNames.size()> passes;
    View picks_origin;  ///< The table that `picks` was made from.
    IndexTable picks;
  };

  Inverse invert_by_counting() const;
  Inverse invert_by_sorting() const;
  Inverse& inverse() const;
  std::pair<int32_t, int32_t> segment_of(int32_t row) const;
  View in_order(const IndexTable& table, Device device) const;
  View run(ReduceSegments command) const;

  mutable std::optional<Inverse> inverse_;
};

}  // namespace tw
