// A fragment cannot choose where it writes, so each output element looks for the sources that name it.
// Operands: the source and the index, without the scattered dimension, and the position along that dimension.
out uvec4 result;

void main() {
  ivec4 elements = output_elements(OUT_SHIFT);
  bvec4 inside = locate(elements);
  V total = previous_texel(elements.x >> 2);
  for (int i = 0; i < COUNT; ++i) {
    bvec4 named = both(inside, equal(index(offsets[1] + i * INDEX_STEP), offsets[2]));
    if (any(named)) total = select(named, COMBINE(total, source(offsets[0] + i * SOURCE_STEP)), total);
  }
  result = ENCODE(total);
}
