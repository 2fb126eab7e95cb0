#pragma once

#include "backend/cpu/simd/vector_math.h"
#include "core/commands.h"

namespace tw::cpu {

/// Calls `visitor` with a function that combines two vectors as `reduction` does.
template <class T, class Visitor>
void visit_reduction(Reduction reduction, const Visitor& visitor) {
  using V = Vector<T>;
  switch (reduction) {
    case Reduction::Sum: return visitor([](V a, V b) { return a + b; });
    case Reduction::Prod: return visitor([](V a, V b) { return a * b; });
    case Reduction::Max: return visitor([](V a, V b) { return tw_maximum(Tag<T>(), a, b); });
    case Reduction::Min: return visitor([](V a, V b) { return tw_minimum(Tag<T>(), a, b); });
  }
}

/// Applies a function of vectors to two single elements.
template <class T, class Combine>
HWY_INLINE T combine_elements(Combine combine, T a, T b) {
  return hn::GetLane(combine(splat(Tag<T>(), a), splat(Tag<T>(), b)));
}

/// to[i] = combine(to[i], from[i]).
template <class T, class Combine>
HWY_INLINE void combine_into(Combine combine, T* to, const T* from, int count) {
  int i = 0;
  for (; i + kLanes<T> <= count; i += kLanes<T>) store<T>(combine(load(to + i), load(from + i)), to + i);
  // The tail is shorter than a vector, and unrolling it would only enlarge each of the many copies of this function.
#pragma clang loop unroll(disable) vectorize(disable)
  for (; i < count; ++i) to[i] = combine_elements(combine, to[i], from[i]);
}

/// Combines `count` contiguous elements, at least one.
template <class T, class Combine>
T reduce_run(Combine combine, const T* from, int count) {
  constexpr int kStep = kLanes<T>;
  T result = from[0];
  int done = 1;
  if (count >= 4 * kStep) {
    // Four chains hide the latency of an addition.
    auto a = load(from);
    auto b = load(from + kStep);
    auto c = load(from + 2 * kStep);
    auto d = load(from + 3 * kStep);
    for (done = 4 * kStep; done + 4 * kStep <= count; done += 4 * kStep) {
      a = combine(a, load(from + done));
      b = combine(b, load(from + done + kStep));
      c = combine(c, load(from + done + 2 * kStep));
      d = combine(d, load(from + done + 3 * kStep));
    }
    a = combine(combine(a, b), combine(c, d));
    a = combine(a, hn::Reverse(Tag<T>(), a));
    if constexpr (kStep == 4) a = combine(a, hn::Reverse2(Tag<T>(), a));
    result = hn::GetLane(a);
  }
#pragma clang loop unroll(disable) vectorize(disable)
  for (; done < count; ++done) result = combine_elements(combine, result, from[done]);
  return result;
}

}  // namespace tw::cpu
