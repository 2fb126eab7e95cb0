// The kernels of sparse tensors.
#include <ranges>

#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/reduction.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {
namespace {

/// Long segments go in blocks, which bounds rounding error and keeps a block's rows in the cache from strip to strip.
constexpr int kBlockEntries = 128;
/// Two cache lines of a row. Sixteen accumulators would spill.
constexpr int kWidestStrip = 8;

constexpr int kCacheLineBytes = 64;

/// Brings some rows into the cache. Wasm has no prefetch, but a loop of nothing but loads keeps many more misses in
/// flight than one that also computes: it halves the time of a product whose dense operand has left L2.
template <class T>
HWY_INLINE void prefetch_rows(const T* matrix, int width, const int32_t* picks, int count) {
  // Short rows cost too few instructions to need this, and the hardware follows a long one once it has started.
  const int bytes = std::min<int>(width * sizeof(T), 8 * kCacheLineBytes);
  for (int e = 0; e < count && bytes >= kCacheLineBytes; ++e) {
    const auto* row = reinterpret_cast<const volatile char*>(matrix + picks[e] * width);
    for (int at = 0; at < bytes; at += kCacheLineBytes) static_cast<void>(row[at]);
    static_cast<void>(row[bytes - 1]);
  }
}

/// The entries of a command that has weights.
template <class T>
struct WeightedRows {
  const T* source;
  const int32_t* picks;
  const T* weights;
  int width;

  Vector<T> combine(Vector<T> a, Vector<T> b) const { return a + b; }

  template <int kVectors>
  HWY_INLINE void reduce(int begin, int end, int column, Vector<T> (&totals)[kVectors]) const {
    if (column == 0) prefetch_rows(source, width, picks + begin, end - begin);
    for (auto& total : totals) total = zero(Tag<T>());
#pragma clang loop unroll(disable)
    for (int e = begin; e < end; ++e) {
      const T* row = source + column + picks[e] * width;
      const auto weight = splat(Tag<T>(), weights[e]);
      for (int v = 0; v < kVectors; ++v) totals[v] = multiply_add(weight, load(row + v * kLanes<T>), totals[v]);
    }
  }
};

/// The same for a source of one column, where whole vectors would be loaded only to straddle cache lines.
template <class T>
struct WeightedElements : WeightedRows<T> {
  HWY_INLINE void reduce(int begin, int end, int /*column*/, Vector<T> (&totals)[1]) const {
    T total = 0;
    for (int e = begin; e < end; ++e) total += this->weights[e] * this->source[this->picks[e]];
    totals[0] = splat(Tag<T>(), total);
  }
};

template <class T, class Combine>
struct PlainRows {
  const T* source;
  const int32_t* picks;
  int width;
  Combine combine;

  HWY_INLINE void reduce(int begin, int end, int column, Vector<T> (&totals)[1]) const {
    const auto entry = [&](int e) { return load(source + column + (picks != nullptr ? picks[e] : e) * width); };
    totals[0] = entry(begin);
    for (int e = begin + 1; e < end; ++e) totals[0] = combine(totals[0], entry(e));
  }
};

/// Reduces a block of entries into a row from `column` on, in strips of `kVectors` and then in narrower ones.
template <int kVectors, class T, class Entries>
HWY_INLINE void reduce_block(const Entries& entries, int begin, int end, bool is_first, int column, T* row) {
  const Tag<T> d;
  Vector<T> totals[kVectors];
  for (; column + kVectors * kLanes<T> <= entries.width; column += kVectors * kLanes<T>) {
    entries.reduce(begin, end, column, totals);
    for (int v = 0; v < kVectors; ++v) {
      T* to = row + column + v * kLanes<T>;
      store<T>(is_first ? totals[v] : entries.combine(load(to), totals[v]), to);
    }
  }
  const int rest = entries.width - column;
  if (rest == 0) return;
  if constexpr (kVectors > 1) {
    reduce_block<kVectors / 2>(entries, begin, end, is_first, column, row);
  } else {
    entries.reduce(begin, end, column, totals);
    if (!is_first) totals[0] = entries.combine(hn::LoadN(d, row + column, rest), totals[0]);
    hn::StoreN(totals[0], d, row + column, rest);
  }
}

/// Runs `body(first, last)` over ranges of segments that hold about equal work, however uneven the segments are.
template <class Body>
void parallel_segments(const ReduceSegments& command, const Body& body) {
  const int32_t* starts = command.starts.data<int32_t>();
  const auto segments = static_cast<int>(command.starts.numel() - 1);
  const auto work_before = [=](int segment) { return int64_t{starts[segment]} + segment; };
  const auto segment_at = [&](int64_t work) {
    const auto all = std::views::iota(0, segments);
    return static_cast<int>(std::ranges::lower_bound(all, work, {}, work_before) - all.begin());
  };
  parallel_ranges(work_before(segments), ceil_div(command.out.shape[1], 4),
                  [&](int64_t begin, int64_t end, Scratch&) { body(segment_at(begin), segment_at(end)); });
}

template <class T, int kVectors, class Entries>
void reduce_segments(const ReduceSegments& command, const Entries& shared) {
  const int32_t* starts = command.starts.data<int32_t>();
  const int32_t* places = command.places ? command.places.data<int32_t>() : nullptr;
  const T empty = command.reduction == Reduction::Prod ? 1 : 0;
  T* out = command.out.data<T>();
  if (places != nullptr) std::fill_n(out, command.out.numel(), empty);
  parallel_segments(command, [&](int first, int last) {
    const Entries entries = shared;  // A copy, which no store to `out` could alias.
    for (int s = first; s < last; ++s) {
      T* row = out + (places != nullptr ? places[s] : s) * entries.width;
      const int begin = starts[s];
      const int end = starts[s + 1];
      if (begin == end) std::fill_n(row, entries.width, empty);
      for (int at = begin, stop = 0; at < end; at = stop) {
        stop = at + std::min(kBlockEntries, end - at);
        reduce_block<kVectors>(entries, at, stop, at == begin, 0, row);
      }
    }
  });
}

template <class T>
HWY_INLINE T dot(const T* a, const T* b, int count) {
  constexpr int kStep = kLanes<T>;
  auto even = zero(Tag<T>());
  auto odd = even;
  int i = 0;
  for (; i + 2 * kStep <= count; i += 2 * kStep) {
    even = multiply_add(load(a + i), load(b + i), even);
    odd = multiply_add(load(a + i + kStep), load(b + i + kStep), odd);
  }
  T total = hn::ReduceSum(Tag<T>(), even + odd);
  for (; i < count; ++i) total += a[i] * b[i];
  return total;
}

}  // namespace

void run(const ReduceSegments& command) {
  const auto width = static_cast<int>(command.out.shape[1]);
  const int32_t* picks = command.picks ? command.picks.data<int32_t>() : nullptr;
  visit_compute_type(command.out.dtype(), [&]<class T>(T) {
    const T* source = command.source.data<T>();
    if (command.weights) {
      const WeightedRows<T> rows{source, picks, command.weights.data<T>(), width};
      if (width == 1) return reduce_segments<T, 1>(command, WeightedElements<T>{rows});
      return reduce_segments<T, std::is_floating_point_v<T> ? kWidestStrip : 1>(command, rows);
    }
    visit_reduction<T>(command.reduction, [&]<class Combine>(Combine combine) {
      reduce_segments<T, 1>(command, PlainRows<T, Combine>{source, picks, width, combine});
    });
  });
}

void run(const SampledProduct& command) {
  const auto width = static_cast<int>(command.a.shape[1]);
  const int32_t* a_rows = command.a_rows.data<int32_t>();
  const int32_t* b_rows = command.b_rows.data<int32_t>();
  visit_compute_type(command.out.dtype(), [&]<class T>(T) {
    const T* a = command.a.data<T>();
    const T* b = command.b.data<T>();
    T* out = command.out.data<T>();
    parallel_ranges(command.out.numel(), width, [=](int begin, int end, Scratch&) {
      for (int e = begin; e < end; ++e) {
        if ((e - begin) % kBlockEntries == 0) prefetch_rows(b, width, b_rows + e, std::min(kBlockEntries, end - e));
        out[e] = dot(a + a_rows[e] * width, b + b_rows[e] * width, width);
      }
    });
  });
}

}  // namespace tw::cpu
