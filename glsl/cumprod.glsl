// One pass of a running product along the middle of [outer, SIZE, INNER]: each element is multiplied by up to RADIX - 1
// earlier ones, DISTANCE apart. The product of such a window may overflow or underflow where the running product does
// not, so between passes each element is a pair of floats: a mantissa, and an exponent of two.
out uvec4 result;

// Moves a normal number's exponent into `exponent`. Other numbers stay as they are.
V take_exponent(V a, inout V exponent) {
  ivec4 biased = ivec4(magnitude_bits(a) >> 23);
  ivec4 shift = select(lessThan(uvec4(biased - 1), uvec4(254)), biased - 127, ivec4(0));
  exponent += V(shift);
  return intBitsToFloat(floatBitsToInt(a) - (shift << 23));
}

void main() {
  ivec4 words = output_elements(OUT_SHIFT);
  ivec4 elements = WRITES_PAIRS == 1 ? words >> 1 : words;
  ivec4 position = elements / INNER % SIZE;
  V mantissa = V(1);
  V exponent = V(0);
  for (int i = 0; i < RADIX; ++i) {
    bvec4 exists = greaterThanEqual(position, ivec4(i * DISTANCE));
    ivec4 at = select(exists, elements - i * DISTANCE * INNER, elements);
#if READS_PAIRS
    mantissa *= select(exists, source(2 * at), V(1));
    exponent += select(exists, source(2 * at + 1), V(0));
#else
    mantissa *= take_exponent(select(exists, source(at), V(1)), exponent);
#endif
  }
  mantissa = take_exponent(mantissa, exponent);
  V value = times_power_of_two(mantissa, ivec4(clamp(exponent, -200.0, 200.0)));
  result = to_bits(WRITES_PAIRS == 1 ? V(mantissa.x, exponent.x, mantissa.z, exponent.z) : value);
}
