#include "cpu/blender.h"
#include "cpu/kernels.h"
#include "cpu/thread_pool.h"
#include "cpu/transpose.h"
#include "elementwise/in_passes.h"
#include "elementwise/vector_math.h"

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

template <class T>
bool is_long(int width) {
  return width >= 16 && width % kLanes<T> == 0;
}

/// Calls `visit(source, its index in the table)` for each tap of a position.
template <class Visit>
HWY_INLINE void for_each_tap(const Taps& taps, int position, const Visit& visit) {
  const auto width = static_cast<int>(taps.width);
  for (int i = position * width; i < (position + 1) * width && taps.sources[i] != Taps::kNone; ++i)
    visit(taps.sources[i], i);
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
        Blender<T, kMode> blender(rows.out + position * rows.width, rows.width);
        for_each_tap(taps, position,
                     [&](int source, int i) { blender.add(rows.input + source * rows.width, weights[i]); });
        blender.finish();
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

/// A tap as a distance in the input.
template <class T>
struct Reach {
  ptrdiff_t offset;
  T weight;
};

/// Each position's taps, for sources that lie `step` apart.
template <class T>
class Reaches {
 public:
  Reaches(const Taps& taps, ptrdiff_t step) {
    for (int position = 0; position < taps.positions(); ++position) {
      for_each_tap(taps, position,
                   [&](int source, int i) { all_.push_back({source * step, static_cast<T>(taps.weights[i])}); });
      starts_.push_back(all_.size());
    }
  }
  std::span<const Reach<T>> operator[](size_t position) const {
    return {all_.data() + starts_[position], all_.data() + starts_[position + 1]};
  }

 private:
  std::vector<Reach<T>> all_;
  std::vector<size_t> starts_{0};
};

/// Both tables at once. For a small window, that costs less than the trip through memory between two passes.
template <class T, Mode kMode>
void resample_windows(const Resample& command) {
  const auto length = static_cast<int>(command.input.shape[2]);
  const auto inner = static_cast<int>(length / command.inner_size);
  const int64_t window = command.taps.width * command.inner_taps.width;
  if (!is_long<T>(inner) || window > 16) return run_in_passes(command);
  const Reaches<T> down(command.taps, length);
  const Reaches<T> across(command.inner_taps, inner);
  const Dims& shape = command.out.shape;
  const auto columns = static_cast<int>(command.inner_taps.positions());
  parallel_ranges(shape[0] * shape[1], window * shape[2] / 2, [&](int64_t begin, int64_t end, Scratch&) {
    T* out = command.out.data<T>() + begin * shape[2];
    for (int64_t row = begin; row < end; ++row) {
      const T* slab = command.input.data<T>() + row / shape[1] * command.input.shape[1] * length;
      const std::span rows = down[row % shape[1]];
      for (int column = 0; column < columns; ++column, out += inner) {
        Blender<T, kMode> blender(out, inner);
        const std::span pixels = across[column];
        for (const auto [y, y_weight] : rows) {
          for (const auto [x, x_weight] : pixels) blender.add(slab + y + x, y_weight * x_weight);
        }
        blender.finish();
      }
    }
  });
}

template <class T, Mode kMode>
void resample(const Resample& command) {
  if constexpr (kMode != Mode::Route) {
    if (command.inner_size > 0) return resample_windows<T, kMode>(command);
  }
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
  const DType dtype = command.out.dtype();
  if (command.mode == Mode::Max) return visit_compute_type(dtype, [&]<class T>(T) { resample<T, Mode::Max>(command); });
  visit_floating_type(dtype, [&]<class T>(T) {
    (command.mode == Mode::Route ? resample<T, Mode::Route> : resample<T, Mode::WeightedSum>)(command);
  });
}

}  // namespace tw::cpu
