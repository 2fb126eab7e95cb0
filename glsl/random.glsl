// Threefry-4x32 with 20 rounds, as in the CPU's kernel: one block for each texel.
out uvec4 result;

// Two rounds. Each adds and rotates two pairs of words, and the second swaps partners.
uvec4 two_rounds(uvec4 x, uvec2 first, uvec2 second) {
  x.xz += x.yw;
  x.yw = ((x.yw << first) | (x.yw >> (32u - first))) ^ x.xz;
  x.xz += x.wy;
  x.wy = ((x.wy << second) | (x.wy >> (32u - second))) ^ x.xz;
  return x;
}

void main() {
  uvec4 key = uvec4(SEED_LOW, SEED_HIGH, 0, 0);
  uint spare_key = 0x1BD11BDAu ^ key.x ^ key.y;
  uvec4 x = uvec4(output_elements(OUT_SHIFT).x >> 2, 0, DRAW_LOW, DRAW_HIGH) + key;
  for (uint injection = 1u; injection <= 5u; ++injection) {
    if (injection % 2u == 1u) {
      x = two_rounds(two_rounds(x, uvec2(10, 26), uvec2(11, 21)), uvec2(13, 27), uvec2(23, 5));
    } else {
      x = two_rounds(two_rounds(x, uvec2(6, 20), uvec2(17, 11)), uvec2(25, 10), uvec2(18, 20));
    }
    uint retired = key.x;
    key = uvec4(key.yzw, spare_key);
    spare_key = retired;
    x += key + uvec4(0, 0, 0, injection);
  }
  result = floatBitsToUint(vec4(x >> 8) / 16777216.0);
}
