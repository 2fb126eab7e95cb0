// A product whose depth was cut into PARTS, each summed into tiles of its own.
V computed(int texel) {
  V sum = tiles_texel(texel);
  for (int part = 1; part < PARTS; ++part) sum += tiles_texel(texel + part * PART_TEXELS);
  return sum;
}
