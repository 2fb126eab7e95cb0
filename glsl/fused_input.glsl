// A map's first input, when a kernel is fused with the map: `fused_texel` computes any texel of it on demand.
V x0(ivec4 elements, bool is_texel) {
  // There is one call, in a loop, because a compiler would inline a copy of the kernel for each call.
  is_texel = is_texel || elements == (elements.x & ~3) + LANES;
  V gathered = V(0);
  for (int lane = 0; lane < 4; ++lane) {
    V texel = fused_texel(elements[lane] >> 2);
    if (is_texel) return texel;
    gathered = select(equal(LANES, ivec4(lane)), V(texel[elements[lane] & 3]), gathered);
  }
  return gathered;
}
