// `Modulation`, from lowering/fourier.h, from [outer, SOURCE_SIZE, INNER] to [outer, SIZE, INNER].
out uvec4 result;

const int PRODUCT = 0;
const int UNPACK = 1;

vec2 modulated(int index) {
  int row = index / INNER;
  int outer = row / SIZE;
  int k = row - outer * SIZE;
  int start = outer * SOURCE_SIZE * INNER + index - row * INNER;
  vec2 factor = directed(PAIR(factors_texel, 0, k));
  vec2 a = PAIR(source_texel, SOURCE_OFFSET, start + (k < SOURCE_SIZE ? k : 0) * INNER);
  if (MODE == PRODUCT) return k < SOURCE_SIZE ? times(a, factor) : vec2(0);

  int mirror = min(SIZE, SOURCE_SIZE) - k;
  vec2 b = conjugate(PAIR(source_texel, SOURCE_OFFSET, start + (mirror < SOURCE_SIZE ? mirror : 0) * INNER));
  if (MODE != UNPACK && k == 0) a.y = b.y = 0.0;
  return a + b + times(a - b, MODE == UNPACK ? vec2(factor.y, -factor.x) : vec2(-factor.y, factor.x));
}

void main() {
  int first = output_elements(OUT_SHIFT).x / 2;
  result = ENCODE(vec4(modulated(first), modulated(first + 1)) * intBitsToFloat(SCALE));
}
