#include "backend/cpu/blend.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/transpose.h"
#include "backend/cpu/simd/vector_math.h"
#include "backend/cpu/thread_pool.h"
#include "lowering/decompose.h"

namespace tw::cpu {
namespace {

using Mode = Resample::Mode;

/// Rows of `width` elements, a whole number of vectors unless it is the tensor's own inner size.
template <class T>
struct Rows {
  const T* input;
  T* out;
  int32_t* chosen;
  int width;
};

/// Source positions, held in lanes as wide as `T`'s so that a mask of one can select the other.
template <class T>
struct Positions {
  using D = hn::RebindToSigned<Tag<T>>;
  using Narrow = hn::Rebind<int32_t, D>;

  static auto load(const int32_t* from) {
    if constexpr (sizeof(T) == 4) return hn::LoadU(D(), from);
    if constexpr (sizeof(T) == 8) return hn::PromoteTo(D(), hn::LoadU(Narrow(), from));
  }
  static void store(hn::Vec<D> positions, int32_t* to, int count) {
    if constexpr (sizeof(T) == 4) hn::StoreN(positions, D(), to, count);
    if constexpr (sizeof(T) == 8) hn::StoreN(hn::DemoteTo(Narrow(), positions), Narrow(), to, count);
  }
};

/// One position of long rows. It takes the taps a few at a time, each time adding to what it has written.
template <class T, Mode kMode>
HWY_FLATTEN void blend_rows(const T* input, const int32_t* sources, const T* weights, int count, T* out, int width) {
  const auto row = [&](int tap) { return input + sources[tap] * width; };
  const auto weight = [&](int tap) { return splat(Tag<T>(), weights[tap]); };
  const Vector<T> one = splat(Tag<T>(), 1);
  if (count == 0) return void(std::fill_n(out, width, T{}));
  if (count % 2 == 1) {
    blend<kMode>(std::array{row(0)}, {weight(0)}, out, width);
  } else {
    blend<kMode>(std::array{row(0), row(1)}, {weight(0), weight(1)}, out, width);
  }
  for (int tap = 2 - count % 2; tap < count; tap += 2) {
    blend<kMode>(std::array<const T*, 3>{out, row(tap), row(tap + 1)}, {one, weight(tap), weight(tap + 1)}, out, width);
  }
}

template <class T, Mode kMode>
void resample_rows(const Taps& taps, const T* weights, int begin, int end, const Rows<T>& rows) {
  const Tag<T> d;
  const typename Positions<T>::D integers;
  const auto tap_count = static_cast<int>(taps.width);
  for (int position = begin; position < end; ++position) {
    const int32_t* sources = taps.sources.data() + position * tap_count;
    if constexpr (kMode != Mode::Route) {
      if (!rows.chosen && is_long<T>(rows.width)) {
        const auto count = static_cast<int>(std::find(sources, sources + tap_count, Taps::kNone) - sources);
        blend_rows<T, kMode>(rows.input, sources, weights + position * tap_count, count,
                             rows.out + position * rows.width, rows.width);
        continue;
      }
    }
    for (int i = 0; i < rows.width; i += kLanes<T>) {
      auto result = zero(d);
      auto winner = zero(integers);
      for (int tap = 0; tap < tap_count && sources[tap] != Taps::kNone; ++tap) {
        const ptrdiff_t at = sources[tap] * rows.width + i;
        const auto value = load(rows.input + at);
        if constexpr (kMode == Mode::WeightedSum) {
          result = multiply_add(value, splat(d, weights[position * tap_count + tap]), result);
        } else if constexpr (kMode == Mode::Route) {
          const auto picked = Positions<T>::load(rows.chosen + at) == splat(integers, position);
          result = result + hn::IfThenElseZero(hn::RebindMask(d, picked), value);
        } else if (tap == 0) {
          result = value;
          winner = splat(integers, sources[0]);
        } else {
          const auto wins = hn::Or(value > result, value != value);
          result = select(wins, value, result);
          winner = select(hn::RebindMask(integers, wins), splat(integers, sources[tap]), winner);
        }
      }
      const ptrdiff_t at = position * rows.width + i;
      const int count = std::min(kLanes<T>, rows.width - i);
      hn::StoreN(result, d, rows.out + at, count);
      if (kMode == Mode::Max && rows.chosen) Positions<T>::store(winner, rows.chosen + at, count);
    }
  }
}

/// With an inner size of 1 there is nothing to vectorise over, so groups of outer rows are transposed into lanes.
template <class T>
struct Transposed {
  static constexpr int kRows = 8;
  static constexpr int kLongest = 3072;
  T input[kLongest * kRows];
  T out[kLongest * kRows];
  int32_t chosen[kLongest * kRows];
};

template <class T, Mode kMode>
void resample(const Resample& command) {
  const auto& [mode, input, taps, chosen, out, inner_taps, inner_size] = command;
  const int64_t outer = input.shape[0];
  const auto size = static_cast<int>(input.shape[1]);
  const auto inner = static_cast<int>(input.shape[2]);
  const auto positions = static_cast<int>(out.shape[1]);
  const std::vector<T> weights(taps.weights.begin(), taps.weights.end());
  const auto slab = [&](int64_t index) {
    const int64_t chosen_at = index * inner * (kMode == Mode::Route ? size : positions);
    return Rows<T>{input.data<T>() + index * size * inner, out.data<T>() + index * positions * inner,
                   chosen ? chosen.data<int32_t>() + chosen_at : nullptr, inner};
  };

  constexpr int kRows = Transposed<T>::kRows;
  if (inner == 1 && std::max(size, positions) <= Transposed<T>::kLongest) {
    parallel_ranges(
        ceil_div(outer, kRows), taps.width * positions * kRows, [&](int64_t begin, int64_t end, Scratch& s) {
          auto& lanes = s.as<Transposed<T>>();
          for (int64_t group = begin; group < end; ++group) {
            const Rows<T> rows = slab(group * kRows);
            const auto count = static_cast<int>(std::min<int64_t>(kRows, outer - group * kRows));
            transpose_plane(rows.input, size, lanes.input, kRows, size, count);
            if (kMode == Mode::Route) transpose_plane(rows.chosen, size, lanes.chosen, kRows, size, count);
            resample_rows<T, kMode>(taps, weights.data(), 0, positions, {lanes.input, lanes.out, lanes.chosen, kRows});
            transpose_plane(lanes.out, kRows, rows.out, positions, count, positions);
            if (kMode == Mode::Max && rows.chosen)
              transpose_plane(lanes.chosen, kRows, rows.chosen, positions, count, positions);
          }
        });
    return;
  }
  parallel_ranges(outer * positions, taps.width * inner, [&](int64_t begin, int64_t end, Scratch&) {
    for (int64_t index = begin / positions; index * positions < end; ++index) {
      const auto first = static_cast<int>(std::max<int64_t>(begin - index * positions, 0));
      resample_rows<T, kMode>(taps, weights.data(), first,
                              static_cast<int>(std::min<int64_t>(end - index * positions, positions)), slab(index));
    }
  });
}

}  // namespace

void run(const Resample& command) {
  if (command.inner_size > 0) {
    if (!try_resample_2d(command)) decompose(command);
    return;
  }
  const DType dtype = command.out.dtype();
  if (command.mode == Mode::Max) return visit_compute_type(dtype, [&]<class T>(T) { resample<T, Mode::Max>(command); });
  visit_floating_type(dtype, [&]<class T>(T) {
    (command.mode == Mode::Route ? resample<T, Mode::Route> : resample<T, Mode::WeightedSum>)(command);
  });
}

}  // namespace tw::cpu
