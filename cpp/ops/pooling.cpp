#include "ops/pooling.h"

#include "ops/copying.h"
#include "ops/indexing.h"
#include "ops/pointwise.h"
#include "ops/reductions.h"
#include "ops/resampling.h"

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

Tensor pool_sums(const Tensor& input, const std::vector<Taps>& taps) {
  check_floating(input);
  Tensor out = to(input, compute_type(input.dtype()));
  int dim = input.rank() - static_cast<int>(taps.size());
  for (const Taps& each : taps) out = weighted_sums(out, dim++, each);
  return to(out, input.dtype());
}

Pooled pool_maxima(const Tensor& input, const std::vector<Taps>& taps, bool return_indices) {
  const int first_dim = input.rank() - static_cast<int>(taps.size());
  Tensor values = input;
  if (!return_indices && !is_tracked(input)) {
    // Outer dimensions are the quick ones, and leave less for the last.
    for (int dim = first_dim; dim < input.rank(); ++dim)
      values = maxima(values, dim, taps[dim - first_dim], false).values;
    return values;
  }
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
  return pool_sums(input, taps);
}

Tensor adaptive_avg_pool(int spatial, const Tensor& input, const OutputSize& output_size) {
  const std::vector<Taps> taps = adaptive_taps(spatial, input, output_size);
  const bool is_global = std::ranges::all_of(output_size, [](std::optional<int64_t> size) { return size == 1; });
  return is_global ? mean(input, Dims::iota(input.rank()).from(input.rank() - spatial), true) : pool_sums(input, taps);
}

Pooled adaptive_max_pool(int spatial, const Tensor& input, const OutputSize& output_size, bool return_indices) {
  return pool_maxima(input, adaptive_taps(spatial, input, output_size), return_indices);
}

}  // namespace tw
