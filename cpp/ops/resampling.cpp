#include "ops/resampling.h"

#include "ops/indexing.h"

namespace tw {
namespace {

using Mode = Resample::Mode;

/// For each of `size` sources, the positions that draw on it.
Taps transposed(const Taps& taps, int64_t size) {
  TapsBuilder builder(size);
  for (int64_t i = 0; i < std::ssize(taps.sources); ++i) {
    if (taps.sources[i] != Taps::kNone) builder.add(taps.sources[i], i / taps.width, taps.weights[i]);
  }
  return builder.build();
}

Tensor resample(Mode mode, const Tensor& input, const Dims& order, int dim, const Taps& taps, const Tensor& chosen) {
  const DType dtype = compute_type(input.dtype());
  const View out = View::empty(input.shape().with(dim, taps.positions()), order, dtype, input.device());
  dispatch(Resample{mode, slabs(input.view(), order, dim, dtype), taps,
                    chosen ? slabs(chosen.view(), order, dim, DType::Int32) : View(), slabs(out, order, dim, dtype)});
  return Tensor(dense(out, input.dtype()));
}

/// Sends each gradient to the source that won.
Tensor route(const Tensor& gradient, int dim, const Taps& receivers, const Tensor& chosen) {
  return History("max_pool's gradient")
      .input(gradient, [=](const Tensor& g) { return gather_unchecked(g, dim, chosen); })
      .output(resample(Mode::Route, gradient, chosen.view().memory_order(), dim, receivers, chosen));
}

}  // namespace

Taps TapsBuilder::build() const {
  std::vector<int32_t> counts(positions_);
  Taps taps{.width = 1};
  for (const Entry& entry : entries_) taps.width = std::max<int64_t>(taps.width, ++counts[entry.position]);
  taps.sources.resize(checked_numel({positions_, taps.width}), Taps::kNone);
  taps.weights.resize(taps.sources.size());
  std::ranges::fill(counts, 0);
  for (const auto& [position, source, weight] : entries_) {
    const int64_t slot = position * taps.width + counts[position]++;
    taps.sources[slot] = static_cast<int32_t>(source);
    taps.weights[slot] = weight;
  }
  return taps;
}

Tensor weighted_sums(const Tensor& input, int dim, const Taps& taps) {
  check_floating(input);
  const auto gradient = [=, size = input.size(dim)](const Tensor& g) {
    return weighted_sums(g, dim, transposed(taps, size));
  };
  return History("resample")
      .input(input, gradient, false)
      .output(resample(Mode::WeightedSum, input, input.view().memory_order(), dim, taps, {}));
}

Maxima maxima(const Tensor& input, int dim, const Taps& taps, bool with_positions) {
  const Dims order = input.view().memory_order();
  Tensor chosen;
  if (with_positions || is_tracked(input)) {
    chosen = Tensor(View::empty(input.shape().with(dim, taps.positions()), order, DType::Int32, input.device()));
  }
  const auto gradient = [=, size = input.size(dim)](const Tensor& g) {
    return route(g, dim, transposed(taps, size), chosen);
  };
  return {History("max_pool").input(input, gradient).output(resample(Mode::Max, input, order, dim, taps, chosen)),
          chosen};
}

Taps even_windows(int64_t size, int64_t count) {
  TapsBuilder builder(count);
  for (int64_t position = 0; position < count; ++position) {
    const int64_t start = position * size / count;
    const int64_t stop = ceil_div((position + 1) * size, count);
    for (int64_t i = start; i < stop; ++i) builder.add(position, i, 1 / static_cast<double>(stop - start));
  }
  return builder.build();
}

Taps single_taps(int64_t count, const std::function<int64_t(int64_t)>& source_of) {
  TapsBuilder builder(count);
  for (int64_t position = 0; position < count; ++position) builder.add(position, source_of(position));
  return builder.build();
}

Tensor pick(const Tensor& input, int dim, int64_t count, const std::function<int64_t(int64_t)>& source_of) {
  checked_numel(input.shape().with(dim, count));
  return maxima(input, dim, single_taps(count, source_of), false).values;
}

Tensor resample_each(Mode mode, Tensor input, const Dims& dims, std::span<const Taps> taps) {
  for (int i = 0; i < dims.size(); ++i) {
    const auto dim = static_cast<int>(dims[i]);
    const Dims order = input.view().memory_order();
    const auto* next = std::ranges::find(order, dim) + 1;
    if (i + 1 == dims.size() || next == order.end() || *next != dims[i + 1] || is_tracked(input) ||
        input.numel() == 0) {
      input = mode == Mode::Max ? maxima(input, dim, taps[i], false).values : weighted_sums(input, dim, taps[i]);
      continue;
    }
    // Neighbours in memory go in one command.
    const DType dtype = compute_type(input.dtype());
    const Dims shape =
        input.shape().with(dim, taps[i].positions()).with(static_cast<int>(*next), taps[i + 1].positions());
    const View out = View::empty(shape, order, dtype, input.device());
    dispatch(Resample{mode,
                      slabs(input.view(), order, dim, dtype),
                      taps[i],
                      {},
                      slabs(out, order, dim, dtype),
                      taps[i + 1],
                      input.shape()[*next]});
    input = Tensor(dense(out, input.dtype()));
    ++i;
  }
  return input;
}

}  // namespace tw
