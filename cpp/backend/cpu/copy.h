#pragma once

#include "backend/cpu/simd/vectors.h"
#include "core/access_plan.h"
#include "core/commands.h"

namespace tw::cpu {

/// Runs a `Map` that is a plain copy or a transpose. Returns false for any other.
bool try_copy(const Map& command, const AccessPlan& plan);

/// Writes `change` of each vector, `kUnroll` to an iteration. It reads whole vectors, but writes exactly `count`
/// elements.
template <int kUnroll, class T, class Change>
HWY_INLINE void transform_run(const T* from, T* to, ptrdiff_t count, const Change& change) {
  constexpr int kStride = kUnroll * kLanes<T>;
  for (; count >= kStride; count -= kStride, from += kStride, to += kStride) {
    for (int i = 0; i < kStride; i += kLanes<T>) store<T>(change(load(from + i)), to + i);
  }
#pragma clang loop unroll(disable)
  for (int i = 0; i < count; i += kLanes<T>) hn::StoreN(change(load(from + i)), Tag<T>(), to + i, count - i);
}

/// For a few kilobytes `memcpy`, which calls out of WebAssembly, is slower.
template <class T>
void copy_run(const T* from, T* to, ptrdiff_t count) {
  transform_run<4>(from, to, count, [](Vector<T> value) { return value; });
}

}  // namespace tw::cpu
