// Reduces each CHUNK of the middle dimension of [outer, SIZE, INNER], giving [outer, CHUNKS, INNER].
out uvec4 result;

// Contiguous elements, four to a fetch.
S reduce_run(int start, int count) {
  V lanes = source(start + LANES, WHOLE_TEXELS == 1);
  for (int i = 4; i < count; i += 4) {
    V next = source(start + i + LANES, WHOLE_TEXELS == 1);
    lanes = select(lessThan(i + LANES, ivec4(count)), COMBINE(lanes, next), lanes);
  }
  V total = lanes.xxxx;
  if (count > 1) total = COMBINE(total, lanes.yyyy);
  if (count > 2) total = COMBINE(total, lanes.zzzz);
  if (count > 3) total = COMBINE(total, lanes.wwww);
  return total.x;
}

void main() {
  ivec4 elements = output_elements(OUT_SHIFT);
  ivec4 row = elements / INNER;
  ivec4 outer = row / CHUNKS;
  ivec4 first = (row - outer * CHUNKS) * CHUNK;
  ivec4 start = (outer * SIZE + first) * INNER + elements - row * INNER;
  ivec4 count = min(SIZE - first, CHUNK);

  V total = V(0);
  if (ALONG_ROWS == 1) {
    for (int lane = 0; lane < 4; ++lane) {
      total = select(equal(LANES, ivec4(lane)), V(reduce_run(start[lane], count[lane])), total);
    }
  } else {
    total = source(start, WHOLE_TEXELS == 1);
    for (int i = 1; i < CHUNK; ++i) {
      V next = source(start + i * INNER, WHOLE_TEXELS == 1);
      total = select(lessThan(ivec4(i), count), COMBINE(total, next), total);
    }
  }
  result = ENCODE(total);
}
