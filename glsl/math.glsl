// The GPU's helpers for cpp/elementwise/definitions.inc. GLSL leaves its own functions undefined at the edges of their
// domains and loose elsewhere, so each helper spells out those cases.

#if FLOATING

#define INFINITY from_bits(uvec4(0x7f800000u))
#define NAN from_bits(uvec4(0x7fc00000u))

V absolute(V a) { return from_bits(magnitude_bits(a)); }
V with_sign_of(V magnitude, V a) { return from_bits(magnitude_bits(magnitude) | (to_bits(a) & 0x80000000u)); }
bvec4 is_finite(V a) { return lessThan(magnitude_bits(a), uvec4(0x7f800000u)); }
bvec4 is_negative(V a) { return less(a, V(0)); }
V keeping_nan(V a, V value) { return select(is_nan(a), a, value); }

// The identity, but no compiler can know: it keeps a sum whose order matters from being rearranged.
V pinned(V a) { return from_bits(to_bits(a) ^ uint(OPAQUE_ZERO)); }

V square_root(V a) { return select(is_negative(a), NAN, select(both(is_finite(a), nonzero(a)), sqrt(a), a)); }

V two_to(ivec4 exponent) { return intBitsToFloat((exponent + 127) << 23); }

// e^a as 2^n e^r, because the built-in loses accuracy in proportion to a.
V exponential(V a) {
  V x = clamp(a, -104.0, 89.0);
  V n = roundEven(x * 1.44269504);
  V r = pinned(x - n * 0.693359375) + n * 2.12194440e-4;
  ivec4 first = ivec4(n) >> 1;
  return keeping_nan(a, pinned(exp(r) * two_to(first)) * two_to(ivec4(n) - first));
}

// log(1 + a) for a within about a half of zero, where the built-in has only an absolute accuracy.
V log_near_one(V a) {
  V s = a / (2.0 + a);
  V t = s * s;
  return 2.0 * s * (1.0 + t * (1.0 / 3.0 + t * (1.0 / 5.0 + t * (1.0 / 7.0 + t * (1.0 / 9.0 + t / 11.0)))));
}

V logarithm(V a) {
  // Splits a into 2^exponent times a mantissa between √½ and √2.
  ivec4 exponent = (floatBitsToInt(a) - 0x3f3504f3) >> 23;
  V mantissa = intBitsToFloat(floatBitsToInt(a) - (exponent << 23));
  V value = V(exponent) * 0.693147181 + log_near_one(pinned(mantissa - 1.0));
  return select(is_negative(a), NAN, select(nonzero(a), select(is_finite(a), value, a), -INFINITY));
}

// The fraction of a whole turn in the angle |a|, in 32 bits: its mantissa times a window of the bits of 1 / 2π.
uint turn_fraction(uint bits) {
  const uint INVERSE_TURN[7] = uint[](0u, 0x28be60dbu, 0x9391054au, 0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u, 0x4f10e410u);
  uint mantissa = (bits & 0x7fffffu) | 0x800000u;
  int first_bit = clamp(int(bits >> 23) - 118, 0, 136);
  int word = first_bit >> 5;
  int shift = first_bit & 31;
  uint high = (INVERSE_TURN[word] << shift) | ((INVERSE_TURN[word + 1] >> 1) >> (31 - shift));
  uint low = (INVERSE_TURN[word + 1] << shift) | ((INVERSE_TURN[word + 2] >> 1) >> (31 - shift));
  return mantissa * high + uint(float(mantissa) * float(low) / 4294967296.0);
}

// sin(|a| + quarters π/2). The built-ins are accurate only to an absolute 2^-11, and only within ±π.
V shifted_sine(V a, uint quarters) {
  uvec4 bits = magnitude_bits(a);
  uvec4 fraction = uvec4(turn_fraction(bits.x), turn_fraction(bits.y), turn_fraction(bits.z), turn_fraction(bits.w));
  bvec4 small = lessThan(absolute(a), V(0.785));
  uvec4 quadrant = select(small, uvec4(0), (fraction + 0x20000000u) >> 30);
  V r = select(small, absolute(a), V(ivec4(fraction - (quadrant << 30))) * 1.46291808e-9);
  V t = r * r;
  V odd = r + r * t * (-1.0 / 6.0 + t * (1.0 / 120.0 + t * (-1.0 / 5040.0 + t / 362880.0)));
  V even = 1.0 + t * (-0.5 + t * (1.0 / 24.0 + t * (-1.0 / 720.0 + t / 40320.0)));
  quadrant += quarters;
  V value = select(bvec4(quadrant & 1u), even, odd);
  return select(is_finite(a), select(bvec4(quadrant & 2u), -value, value), NAN);
}

V sine(V a) { return from_bits(to_bits(shifted_sine(a, 0u)) ^ (to_bits(a) & 0x80000000u)); }
V cosine(V a) { return shifted_sine(a, 1u); }

V hyperbolic_tangent(V a) {
  V decay = exponential(-2.0 * absolute(a));
  V t = a * a;
  V series = a * (1.0 + t * (-1.0 / 3.0 + t * (2.0 / 15.0 + t * (-17.0 / 315.0 + t * 62.0 / 2835.0))));
  return select(less(absolute(a), V(0.25)), series, with_sign_of((1.0 - decay) / (1.0 + decay), a));
}

V logistic(V a) {
  V decay = exponential(-absolute(a));
  return select(is_negative(a), decay, V(1)) / (1.0 + decay);
}

V power(V a, V b) {
  bvec4 whole = same(b, floor(b));
  bvec4 odd = both(whole, less(floor(b * 0.5), b * 0.5));
  V value = exponential(b * logarithm(absolute(a)));
  // Small whole powers are multiplied out, so that they are exact where they can be.
  uvec4 count = uvec4(min(absolute(b), 63.0));
  V product = V(1);
  V square = select(is_negative(b), 1.0 / absolute(a), absolute(a));
  for (int bit = 0; bit < 6; ++bit, square *= square) product = select(bvec4((count >> bit) & 1u), product * square, product);
  value = select(both(whole, less(absolute(b), V(64))), product, value);
  value = select(both(same(absolute(a), V(1)), not(is_nan(b))), V(1), value);
  value = select(odd, with_sign_of(value, a), value);
  value = select(both(both(is_negative(a), is_finite(a)), not(whole)), NAN, value);
  return select(either(same(a, V(1)), not(nonzero(b))), V(1), value);
}

#else

bvec4 is_negative(V a) { return less(a, V(0)); }
V absolute(V a) { return select(is_negative(a), -a, a); }

// By squaring, wrapping on overflow. A negative exponent truncates towards zero.
V power(V a, V b) {
  V product = V(1);
  V square = a;
  for (uvec4 bits = uvec4(absolute(b)); bits != uvec4(0); bits >>= 1, square *= square) {
    product = select(bvec4(bits & 1u), product * square, product);
  }
  return select(both(is_negative(b), notEqual(absolute(a), V(1))), V(0), product);
}

#endif
