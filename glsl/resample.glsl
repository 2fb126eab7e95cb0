// Turns [outer, SIZE, INNER] into [outer, POSITIONS, INNER], each position from its row of TAPS sources.
out uvec4 result;

void main() {
  ivec4 elements = output_elements(OUT_SHIFT);
  ivec4 row = WHOLE_TEXELS == 1 ? ivec4(elements.x / INNER) : elements / INNER;
  ivec4 outer = row / POSITIONS;
  ivec4 position = row - outer * POSITIONS;
  ivec4 start = outer * SIZE * INNER + elements - row * INNER;

  V total = V(0);
  ivec4 winner = ivec4(0);
  for (int tap = 0; tap < TAPS; ++tap) {
    ivec4 from = sources(position * TAPS + tap);
    bvec4 counts = greaterThanEqual(from, ivec4(0));
    ivec4 at = start + max(from, 0) * INNER;
    V value = source(at, WHOLE_TEXELS == 1);
#if defined(WEIGHTED_SUM)
    total = select(counts, total + value * weights(position * TAPS + tap), total);
#elif defined(ROUTE)
    total = select(both(counts, equal(chosen(at), position)), total + value, total);
#else
    bvec4 wins = both(counts, either(bvec4(tap == 0), either(less(total, value), is_nan(value))));
    total = select(wins, value, total);
    winner = select(wins, from, winner);
#endif
  }
#ifdef WRITES_WINNER
  result = uvec4(winner);
#else
  result = ENCODE(total);
#endif
}
