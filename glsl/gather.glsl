// Operands: the source, without its indexed dimension, and the index.
out uvec4 result;

void main() {
  locate(output_elements(OUT_SHIFT));
  // A bad index is reported at the next read. Until then it must not reach other memory.
  ivec4 picked = clamp(index(offsets[1]), 0, DIM_SIZE - 1);
  result = ENCODE(source(offsets[0] + picked * DIM_STRIDE));
}
