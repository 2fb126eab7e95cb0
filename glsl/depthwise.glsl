// Four channels of one pixel of a depthwise convolution, [n, ROWS, COLUMNS, 4 * GROUPS]. Strides are in texels, and
// each pair of sizes is (y, x).
#define PAIR(name) ivec2(name(0), name(1))

V fused_texel(int texel) {
  int pixel = texel / GROUPS;
  int group = texel - pixel * GROUPS;
  int row = pixel / COLUMNS;
  int image = row / ROWS;
  ivec2 corner = ivec2(row - image * ROWS, pixel - row * COLUMNS) * PAIR(STRIDE) - PAIR(PADDING);
  int start = (SOURCE_OFFSET >> 2) + image * SOURCE_STRIDES(0) + group;
  int weight = (WEIGHTS_OFFSET >> 2) + group;
  if ((fragment_position().y & 1) == 1) weight += ODD_ROW_OFFSET + (group < ODD_ROW_START ? GROUPS : 0);

  V sum = V(0);
  for (int i = 0; i < KERNEL(0); ++i) {
    for (int j = 0; j < KERNEL(1); ++j, weight += TAP_STRIDE) {
      ivec2 at = corner + ivec2(i, j) * PAIR(DILATION);
      V term = source_texel(start + at.x * SOURCE_STRIDES(1) + at.y * SOURCE_STRIDES(2)) * weights_texel(weight);
      sum += all(lessThan(uvec2(at), uvec2(PAIR(SIZE)))) ? term : V(0);
    }
  }
  return sum;
}
