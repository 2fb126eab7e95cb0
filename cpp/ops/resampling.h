// One-dimensional resampling by a table of taps: what pooling, resizing and padding are made of.
#pragma once

#include "ops/operands.h"

namespace tw {

/// Collects the taps of each output position in turn.
class TapsBuilder {
 public:
  explicit TapsBuilder(int64_t positions) : positions_(checked_numel({positions})) {}
  void add(int64_t position, int64_t source, double weight = 1) { entries_.push_back({position, source, weight}); }
  Taps build() const;

 private:
  struct Entry {
    int64_t position;
    int64_t source;
    double weight;
  };
  int64_t positions_;
  std::vector<Entry> entries_;
};

/// Replaces `dim` with the weighted sums that `taps` describes. The memory format is kept.
Tensor weighted_sums(const Tensor& input, int dim, const Taps& taps);

/// `count` windows that divide `size` positions as evenly as they can, weighted to give means.
Taps even_windows(int64_t size, int64_t count);

/// One tap for each of `count` positions.
Taps single_taps(int64_t count, const std::function<int64_t(int64_t)>& source_of);

/// `weighted_sums` or `maxima` along each of `dims` in turn.
Tensor resample_each(Resample::Mode mode, Tensor input, const Dims& dims, std::span<const Taps> taps);

/// Replaces `dim` with `count` positions, each a copy of the one that `source_of` names. It takes any dtype.
Tensor pick(const Tensor& input, int dim, int64_t count, const std::function<int64_t(int64_t)>& source_of);

struct Maxima {
  Tensor values;
  Tensor positions;  ///< int32, along `dim`; undefined unless asked for or needed for a gradient.
};

/// Replaces `dim` with the largest of each position's taps.
Maxima maxima(const Tensor& input, int dim, const Taps& taps, bool with_positions);

}  // namespace tw
