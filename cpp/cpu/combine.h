#pragma once

#include "core/commands.h"
#include "elementwise/vector_math.h"

namespace tw::cpu {

/// Calls `visitor` with a function that combines two vectors as `reduction` does.
template <class T, class Visitor>
void visit_reduction(Reduction reduction, const Visitor& visitor) {
  using V = Vector<T>;
  switch (reduction) {
    case Reduction::Sum: return visitor([](V a, V b) { return a + b; });
    case Reduction::Prod: return visitor([](V a, V b) { return a * b; });
    case Reduction::Max: return visitor([](V a, V b) { return larger(Tag<T>(), a, b); });
    case Reduction::Min: return visitor([](V a, V b) { return smaller(Tag<T>(), a, b); });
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
  for (; i < count; ++i) to[i] = combine_elements(combine, to[i], from[i]);
}

}  // namespace tw::cpu
