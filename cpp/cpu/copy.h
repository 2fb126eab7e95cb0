#pragma once

#include "core/access_plan.h"
#include "core/commands.h"
#include "elementwise/simd.h"

namespace tw::cpu {

/// Runs a map that only moves elements, if its layout has a kernel of its own, and says whether it did.
bool try_copy(const Map& command, const AccessPlan& plan);

/// Writes exactly `count` elements. For a few kilobytes `memcpy`, which calls out of WebAssembly, is slower.
template <class T>
void copy_run(const T* from, T* to, ptrdiff_t count) {
  constexpr int kStride = 4 * kLanes<T>;
  for (; count >= kStride; count -= kStride, from += kStride, to += kStride) {
    for (int i = 0; i < kStride; i += kLanes<T>) store<T>(load(from + i), to + i);
  }
#pragma clang loop unroll(disable)
  for (; count > 0; count -= kLanes<T>, from += kLanes<T>, to += kLanes<T>) hn::StoreN(load(from), Tag<T>(), to, count);
}

}  // namespace tw::cpu
