// Four columns of one row of a product with a quantised weight, whose codes are unpacked as they are read. Each lane
// is a weight row. A group is GROUP_TEXELS whole texels of codes.

// Adds the products of one word of each weight row. `next` is the texel of A that they start at.
void add_words(uvec4 words, inout int next, inout V dots, inout V sums) {
  uint mask = (1u << BITS) - 1u;
  for (int shift = 0; shift < 32; shift += 4 * BITS, ++next) {
    V x = a_texel(next);
    uvec4 four = words >> shift;
    dots += V(four & mask) * x.x + V((four >> BITS) & mask) * x.y;
    dots += V((four >> 2 * BITS) & mask) * x.z + V((four >> 3 * BITS) & mask) * x.w;
    sums += x;
  }
}

V fused_texel(int texel) {
  int row = texel / COLUMN_TEXELS;
  ivec4 columns = min(4 * (texel - row * COLUMN_TEXELS) + LANES, COLUMNS - 1);
  ivec4 at = (CODES_OFFSET >> 2) + columns * GROUPS * GROUP_TEXELS;
  int next = (A_OFFSET >> 2) + row * DEPTH_TEXELS;

  V total = V(0);
  for (int group = 0; group < GROUPS; ++group) {
    V dots = V(0);
    V sums = V(0);
    for (int i = 0; i < GROUP_TEXELS; ++i, ++at) {
      uvec4 x = codes_texel(at.x), y = codes_texel(at.y), z = codes_texel(at.z), w = codes_texel(at.w);
      add_words(uvec4(x.x, y.x, z.x, w.x), next, dots, sums);
      add_words(uvec4(x.y, y.y, z.y, w.y), next, dots, sums);
      add_words(uvec4(x.z, y.z, z.z, w.z), next, dots, sums);
      add_words(uvec4(x.w, y.w, z.w, w.w), next, dots, sums);
    }
    ivec4 groups = columns * GROUPS + group;
    total += dots * scales(groups) + (sums.x + sums.y + sums.z + sums.w) * shifts(groups);
  }
  return total;
}
