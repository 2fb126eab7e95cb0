// An elementwise expression. The generator supplies `evaluate`.
out uvec4 result;

void main() {
  ivec4 elements = output_elements(OUT_SHIFT);
  ivec4 offsets[OPERANDS];
  bvec4 inside = locate(elements, offsets);
  uvec4 outside = uvec4(0);
#ifdef KEEPS_PREVIOUS
  outside = previous_bits(elements.x >> 2);
#endif
  result = any(inside) ? select(inside, ENCODE(evaluate(offsets)), outside) : outside;
}
