#include "nn/pooling.h"

#include <cmath>

#include "ops/copying.h"
#include "ops/indexing.h"
#include "ops/pointwise.h"
#include "ops/reductions.h"
#include "ops/resampling.h"
#include "ops/scans.h"
#include "ops/transfer.h"
#include "ops/views.h"

namespace tw {
namespace {

/// The windows along one dimension.
struct Windows {
  int64_t size;
  int64_t kernel;
  int64_t stride;
  int64_t before;
  int64_t after;
  int64_t dilation;

  int64_t count(bool ceil_mode) const {
    const int64_t slack = before + size + after - (kernel - 1) * dilation - 1 + (ceil_mode ? stride - 1 : 0);
    if (slack < 0) return 0;
    // A window that only rounding up allows must still start inside the input.
    const int64_t last = slack / stride;
    return ceil_mode && last * stride >= before + size ? last : last + 1;
  }

  /// `weight` is given a window's length within the padded input, and within the input alone.
  template <class Weight>
  Taps taps(bool ceil_mode, const Weight& weight) const {
    const int64_t positions = count(ceil_mode);
    TapsBuilder builder(positions);
    for (int64_t position = 0; position < positions; ++position) {
      const int64_t start = position * stride - before;
      const int64_t first = start < 0 ? ceil_div(-start, dilation) : 0;
      const int64_t stop = std::min(kernel, ceil_div(size - start, dilation));
      const double each = weight(std::min(kernel, size + after - start), stop - first);
      for (int64_t tap = first; tap < stop; ++tap) builder.add(position, start + tap * dilation, each);
    }
    return builder.build();
  }
};

std::vector<Windows> windows_of(int spatial, const Tensor& input, const Dims& kernel_size,
                                const std::optional<Dims>& stride, const PaddingArgument& padding, const Dims& dilation,
                                bool ceil_mode) {
  const Dims sizes = batched(input, spatial).shape().from(2);
  const Dims kernel = per_dimension(kernel_size, spatial, "kernelSize", 1);
  const Dims strides = stride && !stride->empty() ? per_dimension(*stride, spatial, "stride", 1) : kernel;
  const Dims dilations = per_dimension(dilation, spatial, "dilation", 1);
  const auto [before, after] = explicit_padding(padding, spatial);
  const bool per_side = !std::holds_alternative<Dims>(padding);

  std::vector<Windows> windows;
  for (int d = 0; d < spatial; ++d) {
    const int64_t limit = per_side ? (kernel[d] - 1) * dilations[d] : kernel[d] / 2;
    check(std::max(before[d], after[d]) <= limit, kInvalidArgument, "a kernel of size ", kernel[d],
          " allows padding of at most ", limit);
    windows.push_back({sizes[d], kernel[d], strides[d], before[d], after[d], dilations[d]});
    check(windows.back().count(ceil_mode) > 0, kShapeMismatch, "a kernel of size ", kernel,
          " is larger than the padded input, of shape ", input.shape());
  }
  return windows;
}

std::vector<Taps> adaptive_taps(int spatial, const Tensor& input, const OutputSize& output_size) {
  const Dims sizes = batched(input, spatial).shape().from(2);
  check(output_size.size() == 1 || std::ssize(output_size) == spatial, kInvalidArgument,
        "outputSize must be one integer or ", spatial);
  std::vector<Taps> taps;
  taps.reserve(spatial);
  for (int d = 0; d < spatial; ++d) {
    taps.push_back(even_windows(sizes[d], output_size[output_size.size() == 1 ? 0 : d].value_or(sizes[d])));
  }
  return taps;
}

Dims last_dims(const Tensor& input, size_t count) {
  return Dims::iota(input.rank()).from(input.rank() - static_cast<int>(count));
}

Tensor pool_sums(const Tensor& input, const std::vector<Taps>& taps) {
  check_floating(input);
  const Tensor wide = to(input, compute_type(input.dtype()));
  return to(resample_each(Resample::Mode::WeightedSum, wide, last_dims(input, taps.size()), taps), input.dtype());
}

/// Exact means, truncated. Each window's sum is a difference of running sums, and its divisor is in its taps' weights.
Tensor integer_means(const Tensor& input, const std::vector<Taps>& taps) {
  Tensor sums = input;
  Tensor divisors = Operand(1);
  int dim = input.rank() - static_cast<int>(taps.size());
  for (const Taps& each : taps) {
    const auto row = [&](int64_t position) {
      return std::span(each.sources).subspan(position * each.width, each.width);
    };
    const auto first = [&](int64_t position) { return row(position)[0]; };
    const auto last = [&](int64_t position) { return std::ranges::max(row(position)); };
    const Tensor running = cumsum(sums, dim);
    sums = pick(running, dim, each.positions(), last) - pick(running - sums, dim, each.positions(), first);
    const View counts = View::empty({each.positions()}, DType::Int64, Device::Cpu);
    for (int64_t i = 0; i < each.positions(); ++i)
      counts.data<int64_t>()[i] = std::llround(1 / each.weights[i * each.width]);
    divisors = divisors * along(Tensor(on_device(counts, input.device())), dim++, input.rank());
  }
  return to(quotient(sums, divisors), input.dtype());
}

Pooled pool_maxima(const Tensor& input, const std::vector<Taps>& taps, bool return_indices) {
  // Outer dimensions are the quick ones, and leave less for the last.
  if (!return_indices && !is_tracked(input))
    return resample_each(Resample::Mode::Max, input, last_dims(input, taps.size()), taps);
  const int first_dim = input.rank() - static_cast<int>(taps.size());
  Tensor values = input;
  // From the last dimension back, a tie goes to the first element in row-major order, as in PyTorch.
  Tensor indices;
  for (int dim = input.rank() - 1; dim >= first_dim; --dim) {
    const auto [largest, positions] = maxima(values, dim, taps[dim - first_dim], true);
    values = largest;
    if (!return_indices) continue;
    const int64_t stride = numel(input.shape().from(dim + 1));
    indices = indices ? positions * stride + gather_unchecked(indices, dim, positions) : positions;
  }
  return return_indices ? Pooled(Tensors{values, to(indices, DType::Int64)}) : values;
}

}  // namespace

Pooled max_pool(int spatial, const Tensor& input, const Dims& kernel_size, const std::optional<Dims>& stride,
                const PaddingArgument& padding, const Dims& dilation, bool ceil_mode, bool return_indices) {
  std::vector<Taps> taps;
  for (const Windows& windows : windows_of(spatial, input, kernel_size, stride, padding, dilation, ceil_mode)) {
    taps.push_back(windows.taps(ceil_mode, [](int64_t /*padded*/, int64_t inside) {
      check(inside > 0, kShapeMismatch, "with this dilation, a window holds nothing but padding");
      return 1.0;
    }));
  }
  return pool_maxima(input, taps, return_indices);
}

Tensor avg_pool(int spatial, const Tensor& input, const Dims& kernel_size, const std::optional<Dims>& stride,
                const PaddingArgument& padding, bool ceil_mode, bool count_include_pad,
                std::optional<int64_t> divisor_override) {
  check(divisor_override != 0, kInvalidArgument, "divisorOverride must not be 0");
  std::vector<Taps> taps;
  for (const Windows& windows : windows_of(spatial, input, kernel_size, stride, padding, {1}, ceil_mode)) {
    taps.push_back(windows.taps(ceil_mode, [&](int64_t padded, int64_t inside) {
      if (divisor_override) return taps.empty() ? 1 / static_cast<double>(*divisor_override) : 1;
      return 1 / static_cast<double>(count_include_pad ? padded : inside);
    }));
  }
  return is_integer(input.dtype()) ? integer_means(input, taps) : pool_sums(input, taps);
}

Tensor adaptive_avg_pool(int spatial, const Tensor& input, const OutputSize& output_size) {
  const std::vector<Taps> taps = adaptive_taps(spatial, input, output_size);
  const bool is_global = std::ranges::all_of(output_size, [](std::optional<int64_t> size) { return size == 1; });
  return is_global ? mean(input, last_dims(input, spatial), true) : pool_sums(input, taps);
}

Pooled adaptive_max_pool(int spatial, const Tensor& input, const OutputSize& output_size, bool return_indices) {
  return pool_maxima(input, adaptive_taps(spatial, input, output_size), return_indices);
}

}  // namespace tw
