// Stands in for a map's first input, which is not stored: `computed` gives any texel of it.
V x0(ivec4 elements, bool is_texel) {
  // One call in a loop, since a compiler would inline a copy for each.
  is_texel = is_texel || elements == (elements.x & ~3) + LANES;
  V gathered = V(0);
  for (int lane = 0; lane < 4; ++lane) {
    V texel = computed(elements[lane] >> 2);
    if (is_texel) return texel;
    gathered = select(equal(LANES, ivec4(lane)), V(texel[elements[lane] & 3]), gathered);
  }
  return gathered;
}
