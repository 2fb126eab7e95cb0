// An elementwise expression. The generator supplies `evaluate`.
out uvec4 result;

void main() {
  ivec4 elements = output_elements(OUT_SHIFT);
  bvec4 inside = locate(elements);
  uvec4 outside = uvec4(0);
#ifdef KEEPS_PREVIOUS
  outside = previous_bits(elements.x >> 2);
#endif
  result = any(inside) ? select(inside, ENCODE(evaluate()), outside) : outside;
}
