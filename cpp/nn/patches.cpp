#include "nn/patches.h"

#include "nn/convolution.h"
#include "nn/padding.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/resampling.h"
#include "ops/views.h"

namespace tw {
namespace {

struct Patches {
  Patches(const Dims& kernel_size, const Dims& dilation, const Dims& padding, const Dims& stride)
      : kernel(per_dimension(kernel_size, 2, "kernelSize", 1)),
        spacing(per_dimension(dilation, 2, "dilation", 1)),
        border(per_dimension(padding, 2, "padding", 0)),
        step(per_dimension(stride, 2, "stride", 1)) {}

  Dims kernel;
  Dims spacing;
  Dims border;
  Dims step;
};

}  // namespace

Tensor image_columns(const Tensor& input, const Dims& kernel_size, const Dims& dilation, const Dims& padding,
                     const Dims& stride) {
  const auto [kernel, spacing, border, step] = Patches(kernel_size, dilation, padding, stride);
  Tensor windows = pad(batched(input, 2), {border[1], border[1], border[0], border[0]});
  for (int d = 0; d < 2; ++d) {
    windows = slice(unfold(windows, 2 + d, (kernel[d] - 1) * spacing[d] + 1, step[d]), 4 + d, 0, kernel[d], spacing[d]);
  }
  const Tensor columns = flatten(flatten(permute(windows, {0, 1, 4, 5, 2, 3}), 4, 5), 1, 3);
  return input.rank() == 4 ? columns : squeeze(columns, Dims{0});
}

Tensor fold(const Tensor& input, const Dims& output_size, const Dims& kernel_size, const Dims& dilation,
            const Dims& padding, const Dims& stride) {
  const auto [kernel, spacing, border, step] = Patches(kernel_size, dilation, padding, stride);
  const Dims size = per_dimension(output_size, 2, "outputSize", 0);
  const Tensor columns = batched(input, 1);
  Dims counts;
  for (int d = 0; d < 2; ++d) {
    const int64_t slack = size[d] + 2 * border[d] - (kernel[d] - 1) * spacing[d] - 1;
    counts.push_back(slack < 0 ? 0 : slack / step[d] + 1);
  }
  check(columns.size(1) % numel(kernel) == 0 && columns.size(2) == checked_numel(counts), kShapeMismatch,
        "expected a multiple of ", numel(kernel), " rows and ", numel(counts),
        " columns for this kernel and outputSize, but got shape ", input.shape());
  const Dims leading{columns.size(0), columns.size(1) / numel(kernel)};
  checked_numel(leading + size);

  const DType wide = is_floating(input.dtype()) ? compute_type(input.dtype()) : widest_float(input.device());
  const Tensor patches = permute(reshape(to(columns, wide), leading + kernel + counts), {0, 1, 2, 4, 3, 5});
  Tensor image = flatten(flatten(patches, 4, 5), 2, 3);
  for (int d = 0; d < 2; ++d) {
    TapsBuilder sums(size[d]);
    for (int64_t i = 0; i < kernel[d] * counts[d]; ++i) {
      const int64_t position = i / counts[d] * spacing[d] + i % counts[d] * step[d] - border[d];
      if (position >= 0 && position < size[d]) sums.add(position, i);
    }
    image = weighted_sums(image, 2 + d, sums.build());
  }
  return to(input.rank() == 3 ? image : squeeze(image, Dims{0}), input.dtype());
}

}  // namespace tw
