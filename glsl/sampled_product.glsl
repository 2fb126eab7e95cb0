// For each entry, and each of the CHUNKS pieces of a row of WIDTH, the dot product of two chosen rows over that piece.
out uvec4 result;

S dot_product(int from_left, int from_right, int count) {
  V lanes = V(0);
  for (int i = 0; i < count; i += 4) {
    ivec4 at = i + LANES;
    lanes += select(lessThan(at, ivec4(count)), left(from_left + at) * right(from_right + at), V(0));
  }
  return lanes.x + lanes.y + lanes.z + lanes.w;
}

void main() {
  ivec4 elements = output_elements(OUT_SHIFT);
  ivec4 entry = elements / CHUNKS;
  ivec4 first = (elements - entry * CHUNKS) * CHUNK;
  ivec4 from_left = left_rows(entry) * WIDTH + first;
  ivec4 from_right = right_rows(entry) * WIDTH + first;
  ivec4 count = min(WIDTH - first, CHUNK);

  V total = V(0);
  for (int lane = 0; lane < 4; ++lane) {
    total = select(equal(LANES, ivec4(lane)), V(dot_product(from_left[lane], from_right[lane], count[lane])), total);
  }
  result = ENCODE(total);
}
