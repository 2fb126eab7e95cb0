// `FourierStage`, from lowering/fourier.h. Fragments share no memory, so each sums its own two results.
out uvec4 result;

vec2 transformed(int index) {
  int row = index / INNER;
  int column = row / RADIX;
  int k = row - column * RADIX;
  int outer = column / REST;
  int m = column - outer * REST;
  int start = (outer * RADIX * REST + m) * INNER + index - row * INNER;

  vec2 total = PAIR(source_texel, SOURCE_OFFSET, start);
  int power = 0;
  for (int r = 1; r < RADIX; ++r) {
    power += power + k < RADIX ? k : k - RADIX;
    total += times(PAIR(source_texel, SOURCE_OFFSET, start + r * REST * INNER), directed(PAIR(roots_texel, 0, power)));
  }
  return REST == 1 ? total : times(total, directed(PAIR(twiddles_texel, 0, m * RADIX + k)));
}

void main() {
  int first = output_elements(OUT_SHIFT).x / 2;
  result = ENCODE(vec4(transformed(first), transformed(first + 1)) * intBitsToFloat(SCALE));
}
