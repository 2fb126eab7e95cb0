#pragma once

#include <concepts>

#include "core/commands.h"

namespace tw {

/// Where the elements of a convolution's windows lie along one axis of the image. Those outside it are padding.
struct WindowBounds {
  Dims strides;  ///< How far each dimension of the windows moves along the axis.
  int64_t start;
  int64_t extent;
};

/// A matrix product whose batch, row and depth indices may each span several strided dimensions.
/// GEMM, convolution and both of its gradients are all of this form, so each back end tunes a single kernel.
struct Contraction {
  View a;    ///< [batch..., rows..., depth...]
  View b;    ///< [batch..., depth..., columns]
  View out;  ///< [batch..., rows..., columns]
  int batch_rank = 0;
  int row_rank = 1;
  Epilogue epilogue;
  bool b_is_weight = false;
  /// Only from a lowering that `clips_windows`: `a` reaches outside its image, and must read as zero there.
  std::vector<WindowBounds> a_bounds;

  int depth_start() const { return batch_rank + row_rank; }
  Dims batch() const { return out.shape.first(batch_rank); }
  Dims rows() const { return out.shape.slice(batch_rank, depth_start()); }
  Dims depth() const { return a.shape.from(depth_start()); }
  int64_t columns() const { return out.shape.back(); }
};

/// A convolution's images as [n, spatial..., c], for kernels that work on a pixel's channels together.
struct ChannelsLastOperands {
  View input;  ///< With adjacent channels: a copy, if need be.
  View out;
  Epilogue epilogue;

  /// The input's other strides are multiples of `alignment`.
  explicit ChannelsLastOperands(const Convolution& command, int64_t alignment = 1);
};

/// Whether each output channel is made from one input channel of its own.
inline bool is_depthwise_2d(const Convolution& command) {
  const Dims& shape = command.weight.shape;
  return command.groups > 1 && shape.size() == 4 && shape[0] == command.groups && shape[1] == 1;
}

/// A convolution as a product whose `a` is its im2col matrix. The options are those of `ContractionLowering`.
Contraction as_contraction(const Convolution& command, int64_t alignment, bool clips_windows = false);

/// Runs the product commands through a back end's contraction kernel.
struct ContractionLowering {
  void (*contract)(const Contraction&);
  /// The kernel reads `a` fastest when its strides, but for the unit one, are multiples of this.
  int64_t alignment;
  /// Whether the kernel honours `a_bounds`, which saves a 1-d or 2-d convolution the padded copy of its input.
  bool clips_windows = false;

  void operator()(const Gemm& command) const;
  void operator()(const Convolution& command) const;
  void operator()(const ConvolutionInputGradient& command) const;
  void operator()(const ConvolutionWeightGradient& command) const;
};

template <class C>
concept ProductCommand = std::invocable<ContractionLowering, const C&>;

}  // namespace tw
