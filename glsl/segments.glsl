// Reduces each of SEGMENTS runs of entries, which are rows of WIDTH elements, into a row of the output.
out uvec4 result;

void main() {
  ivec4 elements = output_elements(OUT_SHIFT);
  ivec4 row = elements / WIDTH;
  ivec4 column = elements - row * WIDTH;
#ifdef PLACES
  // A binary search for the last segment that is placed at or before this row.
  ivec4 segment = ivec4(0);
  for (int bit = SEARCH_STEPS - 1; bit >= 0; --bit) {
    ivec4 further = min(segment + (1 << bit), SEGMENTS - 1);
    segment = select(lessThanEqual(places(further), row), further, segment);
  }
  bvec4 exists = both(bvec4(SEGMENTS > 0), equal(places(segment), row));
#else
  ivec4 segment = row;
  bvec4 exists = lessThan(segment, ivec4(SEGMENTS));
#endif
  ivec4 begin = starts(segment);
  ivec4 count = select(exists, starts(segment + 1) - begin, ivec4(0));
  int longest = max(max(count.x, count.y), max(count.z, count.w));

  V total = V(EMPTY);
  for (int i = 0; i < longest; ++i) {
#ifdef PICKS
    V value = source(picks(begin + i) * WIDTH + column);
#else
    V value = source((begin + i) * WIDTH + column);
#endif
#ifdef WEIGHTS
    value *= weights(begin + i);
#endif
    total = select(lessThan(ivec4(i), count), i == 0 ? value : COMBINE(total, value), total);
  }
  result = ENCODE(total);
}
