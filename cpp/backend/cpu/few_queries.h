// Attention's two products for up to three queries, as when the heads that share a cache decode one token. Keys and
// values are read where they lie, once for all the queries.
#pragma once

#include "backend/cpu/gemm/quantized.h"

namespace tw::cpu {

/// Rows of floats that are `pitch` apart.
template <class Float>
struct PitchedRows {
  Float* start;
  ptrdiff_t pitch;

  Float* operator[](int row) const { return start + row * pitch; }
};

/// The dot product of each query with each of `count` keys. `depth` is a whole number of vectors, and so is what it
/// writes to each row of `scores`.
template <int kQueries>
HWY_NOINLINE void score_keys(PitchedRows<const float> queries, PitchedRows<const float> keys, int count, int depth,
                             PitchedRows<float> scores) {
  constexpr int kStep = kLanes<float>;
  // Twelve accumulators and their operands would not fit in registers.
  constexpr int kKeys = kQueries < 3 ? kStep : kStep / 2;
  for (int key = 0; key < count; key += kStep) {
    Floats dots[kQueries][kStep];
    for (int first = 0; first < kStep; first += kKeys) {
      const float* rows[kKeys];
      for (int i = 0; i < kKeys; ++i) {
        rows[i] = keys[std::min(key + first + i, count - 1)];
        for (auto& each : dots) each[first + i] = zero(F32());
      }
#pragma clang loop unroll(disable)
      for (int k = 0; k < depth; k += kStep) {
        for (int i = 0; i < kKeys; ++i) {
          for (int q = 0; q < kQueries; ++q)
            dots[q][first + i] = multiply_add(load(rows[i] + k), load(queries[q] + k), dots[q][first + i]);
        }
      }
    }
    for (int q = 0; q < kQueries; ++q) store<float>(sums_of_lanes(dots[q]), scores[q] + key);
  }
}

/// Adds to each query's `sums` the values of `kKeys` keys from `key` on, times its weights for them.
template <int kQueries, int kKeys>
HWY_INLINE void add_values(PitchedRows<float> weights, PitchedRows<const float> values, int key, int width,
                           PitchedRows<float> sums) {
  Floats factors[kQueries][kKeys];
  for (int q = 0; q < kQueries; ++q) {
    for (int i = 0; i < kKeys; ++i) factors[q][i] = splat(F32(), weights[q][key + i]);
  }
#pragma clang loop unroll(disable)
  for (int j = 0; j < width; j += kLanes<float>) {
    Floats rows[kKeys];
    for (int i = 0; i < kKeys; ++i) rows[i] = load(values[key + i] + j);
    for (int q = 0; q < kQueries; ++q) {
      Floats total = load(sums[q] + j);
      for (int i = 0; i < kKeys; ++i) total = multiply_add(rows[i], factors[q][i], total);
      store<float>(total, sums[q] + j);
    }
  }
}

/// The same for `count` keys.
template <int kQueries>
HWY_NOINLINE void weigh_values(PitchedRows<float> weights, PitchedRows<const float> values, int count, int width,
                               PitchedRows<float> sums) {
  // The weights of this many keys stay in registers, beside a vector of each one's values.
  constexpr int kKeys = 12 / (kQueries + 1);
  int key = 0;
  for (; key + kKeys <= count; key += kKeys) add_values<kQueries, kKeys>(weights, values, key, width, sums);
  for (; key < count; ++key) add_values<kQueries, 1>(weights, values, key, width, sums);
}

}  // namespace tw::cpu
