// A depthwise convolution, an output to a thread. `windows` locates a window's corner, as an offset and two image
// coordinates, and `filters` locates its channel's weights.
fn run(group: i32, thread: i32) {
  let index = group * THREADS + thread;
  if (index >= args.count) { return; }
  let corner = locate(args.windows, index) - vec3(0, args.top_padding, args.left_padding);
  let first_weight = locate(args.filters, index).x;

  var sum = V(0);
  for (var row = 0; row < KERNEL_HEIGHT; row++) {
    for (var column = 0; column < KERNEL_WIDTH; column++) {
      let y = corner.y + row * args.row_dilation;
      let x = corner.z + column * args.column_dilation;
      let is_inside = u32(y) < u32(args.height) && u32(x) < u32(args.width);
      let value = source(corner.x + y * args.row_stride + x * args.column_stride);
      let weight = weights(first_weight + row * args.weight_row_stride + column * args.weight_column_stride);
      sum += select(V(0), value, is_inside) * weight;
    }
  }
  finish(vec4(index), vec4(0), V4(sum), vec4(true, false, false, false));
}
