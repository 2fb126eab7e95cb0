#include "backend/webgpu/kernels/kernels.h"
#include "wgsl/sources.h"

namespace tw::webgpu {

// As a contraction, a depthwise convolution would have one column, and leave most of each tile empty.
void run(const Convolution& command) {
  if (!is_depthwise_2d(command)) return kLowering(command);
  const auto& [input, weight, sliding, groups, epilogue, weight_is_fixed, out] = command;

  // Threads follow the output's order in memory.
  const Dims order = out.memory_order();
  const auto ordered = [&](const Dims& dims) { return View{nullptr, 0, out.shape, dims}.permute(order).strides; };
  const auto as_column = [&](const View& view) { return view.permute(order).unsqueeze(4); };
  Epilogue reordered = epilogue;
  for (View* view : reordered.views()) {
    if (*view) *view = as_column(*view);
  }

  Shader shader("depthwise", wgsl::depthwise, out.dtype());
  shader.constant("KERNEL_HEIGHT", weight.shape[2]).constant("KERNEL_WIDTH", weight.shape[3]);
  shader.axes("windows", ordered(out.shape),
              {ordered({input.strides[0], input.strides[1], 0, 0}), ordered({0, 0, sliding.stride[0], 0}),
               ordered({0, 0, 0, sliding.stride[1]})});
  shader.axes("filters", ordered(out.shape), {ordered({0, weight.strides[0], 0, 0})});
  shader.input("source", input).argument("height", input.shape[2]).argument("width", input.shape[3]);
  shader.argument("row_stride", input.strides[2]).argument("column_stride", input.strides[3]);
  shader.argument("top_padding", sliding.padding[0]).argument("left_padding", sliding.padding[1]);
  shader.argument("row_dilation", sliding.dilation[0]).argument("column_dilation", sliding.dilation[1]);
  shader.input("weights", weight).argument("weight_row_stride", weight.strides[2]);
  shader.argument("weight_column_stride", weight.strides[3]);
  add_epilogue(shader, reordered, as_column(out));
  shader.launch_over(out.numel());
}

}  // namespace tw::webgpu
