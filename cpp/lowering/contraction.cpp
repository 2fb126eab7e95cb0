#include "lowering/contraction.h"

#include <numeric>

#include "core/backend.h"

namespace tw {
namespace {

/// [n, c, spatial...] as [groups, n, spatial..., c / groups].
View grouped(const View& images, int64_t groups) {
  return images.split(1, groups).move_dim(2, images.rank()).transpose(0, 1);
}

/// `images` as `grouped` gives it, with adjacent channels, inside a border of zeros that makes it `extent` in size.
View channels_last(const View& images, int64_t groups, const Dims& border, const Dims& extent, int64_t alignment) {
  View source = grouped(images, groups);
  const int channel_dim = source.rank() - 1;
  const int64_t channels = source.shape.back();
  if (channels == 1) alignment = 1;  // Neighbouring pixels fill a vector better than padding would.

  bool has_border = false;
  for (int d = 0; d < extent.size(); ++d) has_border |= border[d] > 0 || extent[d] > source.shape[2 + d];
  const auto aligned = [&](int64_t stride) { return stride % alignment == 0; };
  if (!has_border && (source.strides.back() == 1 || channels == 1) && aligned(source.offset) &&
      std::ranges::all_of(source.strides.first(channel_dim), aligned)) {
    return source;
  }

  const Dims shape = source.shape.first(2) + extent + Dims{round_up(channels, alignment)};
  const View padded = (has_border ? View::zeros(shape, images.dtype(), images.device())
                                  : View::empty(shape, images.dtype(), images.device()))
                          .slice(channel_dim, 0, channels);
  View from = source;
  View to = padded;
  for (int d = 0; d < extent.size(); ++d) {
    const int64_t count = std::clamp<int64_t>(extent[d] - border[d], 0, source.shape[2 + d]);
    from = from.slice(2 + d, 0, count);
    to = to.slice(2 + d, border[d], count);
  }
  copy(from, to);
  return padded;
}

/// Overlapping windows of [groups, n, spatial..., c], as [groups, n, positions..., kernel..., c]. Nothing is copied.
View windows(const View& images, const Dims& positions, const Dims& stride, const Dims& kernel, const Dims& dilation) {
  Dims position_strides;
  Dims kernel_strides;
  for (int d = 0; d < kernel.size(); ++d) {
    position_strides.push_back(images.strides[2 + d] * stride[d]);
    kernel_strides.push_back(images.strides[2 + d] * dilation[d]);
  }
  return {images.storage, images.offset, images.shape.first(2) + positions + kernel + Dims{images.shape.back()},
          images.strides.first(2) + position_strides + kernel_strides + Dims{1}};
}

/// The im2col matrix of `input`, as a strided view of the padded images.
View input_windows(const View& input, const Dims& positions, const Dims& kernel, const Sliding& sliding, int64_t groups,
                   int64_t alignment) {
  Dims extent;
  for (int d = 0; d < kernel.size(); ++d) {
    extent.push_back((positions[d] - 1) * sliding.stride[d] + (kernel[d] - 1) * sliding.dilation[d] + 1);
  }
  const View padded = channels_last(input, groups, sliding.padding, extent, alignment);
  return windows(padded, positions, sliding.stride, kernel, sliding.dilation);
}

/// Makes `a` the im2col matrix of the images as they are, with bounds in place of padding.
void set_clipped_windows(Contraction& product, const Convolution& command, int64_t alignment) {
  const auto& [stride, padding, dilation] = command.sliding;
  const int spatial = stride.size();
  const Dims size = command.input.shape.from(2);
  const Dims positions = command.out.shape.from(2);
  const Dims kernel = command.weight.shape.from(2);
  const View images = channels_last(command.input, command.groups, Dims::filled(spatial, 0), size, alignment);
  product.a = windows(images, positions, stride, kernel, dilation);
  for (int d = 0; d < spatial; ++d) {
    const int64_t last = (positions[d] - 1) * stride[d] + (kernel[d] - 1) * dilation[d];
    if (padding[d] == 0 && last < size[d]) continue;
    product.a.offset -= padding[d] * images.strides[2 + d];
    const Dims strides = Dims::filled(product.a.rank(), 0).with(2 + d, stride[d]).with(2 + spatial + d, dilation[d]);
    product.a_bounds.push_back({strides, -padding[d], size[d]});
  }
}

/// [o, c, kernel...] as [groups, kernel..., c, o / groups].
View grouped_weight(const View& weight, int64_t groups) {
  return weight.split(0, groups).move_dim(2, weight.rank()).move_dim(1, weight.rank());
}

/// Split-K over the batch. A weight gradient is a small output with a very deep sum, so summing parts of the batch
/// separately is what gives threads and fragments enough work. The count depends on shapes alone, to keep results the
/// same on any machine.
int64_t batch_parts(int64_t batch, int64_t weight_count) {
  constexpr int64_t kMaxPartialSums = 1 << 18;
  int64_t parts = std::max<int64_t>(1, std::min(batch, kMaxPartialSums / weight_count));
  while (batch % parts != 0) --parts;
  return parts;
}

}  // namespace

ChannelsLastOperands::ChannelsLastOperands(const Convolution& command, int64_t alignment)
    : input(channels_last(command.input, 1, Dims::filled(command.input.rank() - 2, 0), command.input.shape.from(2),
                          alignment)
                .select(0, 0)),
      out(command.out.move_dim(1, command.out.rank() - 1)),
      epilogue(command.epilogue) {
  for (View* view : epilogue.views()) {
    if (*view) *view = view->move_dim(1, view->rank() - 1);
  }
}

void ContractionLowering::operator()(const Gemm& command) const {
  contract({command.a, command.b, command.out, command.out.rank() - 2, 1, command.epilogue, command.b_is_weight});
}

Contraction as_contraction(const Convolution& command, int64_t alignment, bool clips_windows) {
  const auto& [input, weight, sliding, groups, epilogue, weight_is_fixed, out] = command;
  Contraction product{
      .b = grouped_weight(weight, groups),
      .out = grouped(out, groups),
      .batch_rank = 1,
      .row_rank = out.rank() - 1,
      .epilogue = epilogue,
      .b_is_weight = true,
  };
  if (clips_windows && out.rank() <= 4 && input.numel() > 0) {
    set_clipped_windows(product, command, alignment);
  } else {
    product.a = input_windows(input, out.shape.from(2), weight.shape.from(2), sliding, groups, alignment);
  }
  for (View* view : product.epilogue.views()) {
    if (*view) *view = grouped(*view, groups);
  }
  return product;
}

void ContractionLowering::operator()(const Convolution& command) const {
  contract(as_contraction(command, alignment, clips_windows));
}

// Input positions that are equal modulo the stride, a phase, are reached by the same kernel taps. So each phase is a
// stride-1 correlation of the gradient with those taps in reverse, and no work goes into the zeros between strides.
void ContractionLowering::operator()(const ConvolutionInputGradient& command) const {
  const auto& [gradient, weight, sliding, groups, out] = command;
  const auto& [stride, padding, dilation] = sliding;
  const int spatial = stride.size();

  Dims border;
  Dims extent;
  Dims phases;
  Dims tap_spacing;
  for (int d = 0; d < spatial; ++d) {
    border.push_back(ceil_div(std::max<int64_t>(0, (weight.shape[2 + d] - 1) * dilation[d] - padding[d]), stride[d]));
    extent.push_back(border[d] + (out.shape[2 + d] - 1 + padding[d]) / stride[d] + 1);
    phases.push_back(std::min(stride[d], out.shape[2 + d]));
    tap_spacing.push_back(dilation[d] / std::gcd(stride[d], dilation[d]));
  }
  const View padded = channels_last(gradient, groups, border, extent, alignment);
  const Dims phase_strides = contiguous_strides(phases);

  for (int64_t index = 0; index < numel(phases); ++index) {
    View source = padded;
    View taps = grouped_weight(weight, groups).transpose(spatial + 1, spatial + 2);
    View target = grouped(out, groups);
    for (int d = 0; d < spatial; ++d) {
      const int64_t phase = index / phase_strides[d] % phases[d];
      const auto reach = [&](int64_t tap) { return phase + padding[d] - tap * dilation[d]; };
      int64_t last_tap = weight.shape[2 + d] - 1;
      while (last_tap >= 0 && reach(last_tap) % stride[d] != 0) --last_tap;
      const int64_t tap_step = stride[d] / std::gcd(stride[d], dilation[d]);
      taps = taps.slice(1 + d, last_tap, last_tap < 0 ? 0 : last_tap / tap_step + 1, -tap_step);
      target = target.slice(2 + d, phase, ceil_div(out.shape[2 + d] - phase, stride[d]), stride[d]);
      if (last_tap >= 0) source.offset += (border[d] + reach(last_tap) / stride[d]) * source.strides[2 + d];
    }
    const View a = windows(source, target.shape.slice(2, 2 + spatial), Dims::filled(spatial, 1),
                           taps.shape.slice(1, 1 + spatial), tap_spacing);
    contract({.a = a, .b = taps, .out = target, .batch_rank = 1, .row_rank = 1 + spatial});
  }
}

void ContractionLowering::operator()(const ConvolutionWeightGradient& command) const {
  const auto& [gradient, input, sliding, groups, out] = command;
  const int spatial = out.rank() - 2;
  const int64_t parts = batch_parts(input.shape[0], out.numel());
  const auto in_parts = [&](const View& view) { return view.split(1, parts).transpose(0, 1); };

  // The windows' roles swap: the kernel's taps are now the rows, and the positions the depth.
  const View seen =
      in_parts(input_windows(input, gradient.shape.from(2), out.shape.from(2), sliding, groups, alignment));
  const Dims dims = Dims::iota(seen.rank());
  const View partial = parts > 1 ? View::empty(Dims{parts} + out.shape, out.dtype(), out.device()) : out.unsqueeze(0);
  View target = grouped_weight(partial.select(0, 0), groups).unsqueeze(0);
  target.shape[0] = parts;
  target.strides[0] = out.numel();
  contract({
      .a = seen.permute(dims.first(2) + dims.from(3 + spatial) + dims.slice(2, 3 + spatial)),
      .b = in_parts(grouped(gradient, groups)),
      .out = target,
      .batch_rank = 2,
      .row_rank = spatial + 1,
  });
  if (parts > 1) {
    dispatch(Reduce{Reduction::Sum, *partial.reshape({1, parts, out.numel()}), *out.reshape({1, out.numel()})});
  }
}

}  // namespace tw
