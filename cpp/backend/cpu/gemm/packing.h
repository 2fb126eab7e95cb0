// Copies part of a strided operand into the rows or panels that the micro-kernel reads. Both are packed by the same
// code, which calls a row of A or a column of B a lane. For a convolution, A's depth runs over the kernel's taps, so
// packing is also im2col.
#pragma once

#include <algorithm>
#include <array>

#include "backend/cpu/gemm/micro_kernel.h"
#include "backend/cpu/simd/transpose.h"
#include "core/access_plan.h"

namespace tw::cpu {

/// The most that one call packs.
inline constexpr int kMaxLanes = 264;

/// The offsets of a range of an axis, in a table.
template <int kCapacity>
struct Offsets {
  int count;
  /// Every `run` entries, from the first, are `step` apart.
  int run;
  ptrdiff_t step;
  std::array<ptrdiff_t, kCapacity> at;

  /// Repeats the last entry up to a multiple of `multiple`, so that a partial panel reads only valid memory.
  Offsets(const Axis& axis, int64_t start, int count, int multiple = 1) : count(count), step(axis.step()) {
    StridedIterator position = axis.from(start);
    const auto length = static_cast<int>(axis.shape.back());
    run = position.run() >= count ? count : position.run() == length ? length : 1;
    for (int i = 0; i < count;) {
      const auto stretch = static_cast<int>(std::min<int64_t>(position.run(), count - i));
      for (ptrdiff_t offset = position.offset(), stop = i + stretch; i < stop; offset += step) at[i++] = offset;
      position.advance(stretch);
    }
    for (int i = count; i % multiple != 0; ++i) at[i] = at[count - 1];
  }
};

using Lanes = Offsets<kMaxLanes>;
using Depths = Offsets<kMaxDepth>;

template <int kWidth>
bool are_adjacent(const ptrdiff_t* lanes) {
  bool adjacent = true;
  for (int lane = 1; lane < kWidth; ++lane) adjacent &= lanes[lane] == lanes[0] + lane;
  return adjacent;
}

/// Packs depths `begin` to `end` of one panel, whatever its strides.
template <int kWidth, class Stored, class T>
HWY_INLINE void copy_panel(const Stored* from, const ptrdiff_t* lanes, const Depths& depths, int begin, int end,
                           T* panel) {
  if (are_adjacent<kWidth>(lanes)) {
    for (int k = begin; k < end; ++k) {
      const Stored* source = from + lanes[0] + depths.at[k];
      for (int lane = 0; lane < kWidth; lane += kLanes<T>)
        store<T>(load_as<T>(source + lane), panel + k * kWidth + lane);
    }
  } else {
    for (int k = begin; k < end; ++k) {
      for (int lane = 0; lane < kWidth; ++lane) panel[k * kWidth + lane] = convert<T>(from[lanes[lane] + depths.at[k]]);
    }
  }
}

/// Packs one panel whose lanes are contiguous along the depth, in runs of at least a vector.
template <int kWidth, class Stored, class T>
void transpose_panel(const Stored* from, const ptrdiff_t* lanes, const Depths& depths, T* panel) {
  std::array<const Stored*, kWidth> rows;
  for (int lane = 0; lane < kWidth; ++lane) rows[lane] = from + lanes[lane];
  for (int begin = 0; begin < depths.count; begin += depths.run) {
    const int end = std::min(begin + depths.run, depths.count);
    if (end - begin < kLanes<T>) return copy_panel<kWidth>(from, lanes, depths, begin, end, panel);
    for (int next = begin; next < end; next += kLanes<T>) {
      const int k = std::min(next, end - kLanes<T>);  // The last square overlaps the one before.
      const ptrdiff_t offset = depths.at[k];
      T* to = panel + k * kWidth;
      for (int lane = 0; lane < kWidth; lane += kLanes<T>) {
        transpose_square([&](int i) { return rows[lane + i] + offset; }, to + lane, kWidth);
      }
    }
  }
}

/// Writes panels of [depth, kWidth] one after another, widening 16-bit floats on the way.
template <int kWidth, class Stored, class T>
void pack_panels(const Stored* from, const Lanes& lanes, const Depths& depths, T* to) {
  if (depths.step == 1 && depths.run >= kLanes<T> && lanes.step != 1) {
    for (int lane = 0; lane < lanes.count; lane += kWidth) {
      transpose_panel<kWidth>(from, &lanes.at[lane], depths, to + lane * depths.count);
    }
    return;
  }
  // Depths may be far apart. Taking a few at a time across all the panels uses each cache line while it is there.
  constexpr int kDepthsAtOnce = 8;
  for (int begin = 0; begin < depths.count; begin += kDepthsAtOnce) {
    const int end = std::min(begin + kDepthsAtOnce, depths.count);
    for (int lane = 0; lane < lanes.count; lane += kWidth) {
      copy_panel<kWidth>(from, &lanes.at[lane], depths, begin, end, to + lane * depths.count);
    }
  }
}

/// Writes `count` lanes, from `first` on, as rows that are `kRowPitch` apart.
template <class T>
void pack_rows(const T* from, const Lanes& lanes, int first, int count, const Depths& depths, T* to) {
  const ptrdiff_t* rows = &lanes.at[first];
  if (depths.step == 1 && depths.run > 1) {
    // Each copy may overshoot, into what the next one writes.
    for (int i = 0; i < count; ++i, to += kRowPitch) {
      for (int begin = 0; begin < depths.count; begin += depths.run) {
        const T* source = from + rows[i] + depths.at[begin];
        const int length = std::min(depths.run, depths.count - begin);
        for (int k = 0; k < length; k += kLanes<T>) store<T>(load(source + k), to + begin + k);
      }
    }
    return;
  }
  // All the rows at a few depths at a time, since those may share cache lines.
  constexpr int kSide = kLanes<T>;
  for (int k = 0; k < depths.count; k += kSide) {
    const int depth_count = std::min(kSide, depths.count - k);
    for (int i = 0; i < count; i += kSide) {
      T* square = to + i * kRowPitch + k;
      if (depth_count == kSide && i + kSide <= count && are_adjacent<kSide>(rows + i)) {
        transpose_square([&](int d) { return from + rows[i] + depths.at[k + d]; }, square, kRowPitch);
        continue;
      }
      for (int row = 0; row < std::min(kSide, count - i); ++row) {
        for (int d = 0; d < depth_count; ++d) square[row * kRowPitch + d] = from[rows[i + row] + depths.at[k + d]];
      }
    }
  }
}

}  // namespace tw::cpu
