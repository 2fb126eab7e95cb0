// Reduces each CHUNK of the middle dimension of [outer, SIZE, INNER], giving [outer, CHUNKS, INNER].
out uvec4 result;

// Contiguous elements, four to a fetch.
S reduce_run(int start, int count) {
  V lanes = source(start + LANES);
  for (int i = 4; i < count; i += 4) {
    lanes = select(lessThan(i + LANES, ivec4(count)), COMBINE(lanes, source(start + i + LANES)), lanes);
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
  if (INNER == 1) {
    for (int lane = 0; lane < 4; ++lane) {
      total = select(equal(LANES, ivec4(lane)), V(reduce_run(start[lane], count[lane])), total);
    }
  } else {
    total = source(start);
    for (int i = 1; i < CHUNK; ++i) {
      total = select(lessThan(ivec4(i), count), COMBINE(total, source(start + i * INNER)), total);
    }
  }
  result = ENCODE(total);
}
