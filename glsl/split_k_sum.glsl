// Adds up the PARTS partial products of a split-K contraction. Without split-K there is one part.
V fused_texel(int texel) {
  V sum = tiles_texel(texel);
  for (int part = 1; part < PARTS; ++part) sum += tiles_texel(texel + part * PART_TEXELS);
  return sum;
}
