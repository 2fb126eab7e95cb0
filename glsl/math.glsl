// The GPU's helpers for cpp/elementwise/definitions.inc. GLSL leaves its own functions undefined at the edges of their
// domains and loose elsewhere, so each helper spells out those cases.

V clip(V a, V low, V high) {
  V raised = select(less(a, low), low, a);
  return select(less(high, raised), high, raised);
}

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

V round_down(V a) { return select(is_finite(a), floor(a), a); }
V round_up(V a) { return select(is_finite(a), ceil(a), a); }
V round_inwards(V a) { return select(is_finite(a), trunc(a), a); }
V round_to_even(V a) { return select(is_finite(a), roundEven(a), a); }

// Long division of the mantissas, seven bits at a time, so that the remainder is exact.
float left_over(uint x, uint y) {
  if (x < y || y < 0x800000u || x >= 0x7f800000u) return uintBitsToFloat(x);
  uint divisor = (y & 0x7fffffu) | 0x800000u;
  uint rest = ((x & 0x7fffffu) | 0x800000u) % divisor;
  for (int bits = int(x >> 23) - int(y >> 23); bits > 0; bits -= 7) rest = (rest << min(bits, 7)) % divisor;
  return float(rest) / 8388608.0 * uintBitsToFloat(y & 0x7f800000u);
}

V left_over(V a, V b) {
  uvec4 x = magnitude_bits(a);
  uvec4 y = magnitude_bits(b);
  V rest = V(left_over(x.x, y.x), left_over(x.y, y.y), left_over(x.z, y.z), left_over(x.w, y.w));
  return select(both(both(is_finite(a), nonzero(b)), not(is_nan(b))), with_sign_of(rest, a), NAN);
}

// A GPU's quotient may be just short of a whole number, which truncation would turn into an error of one.
V divide_inwards(V a, V b) {
  V ratio = a / b;
  return select(less(absolute(ratio), V(4194304)), roundEven(pinned(a - left_over(a, b)) / b), round_inwards(ratio));
}

V hypotenuse(V a, V b) {
  V longer = larger(absolute(a), absolute(b));
  V ratio = smaller(absolute(a), absolute(b)) / longer;
  V value = select(nonzero(longer), longer * square_root(1.0 + ratio * ratio), V(0));
  return select(either(same(absolute(a), INFINITY), same(absolute(b), INFINITY)), INFINITY, value);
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

bvec4 is_finite(V a) { return bvec4(true); }
V round_down(V a) { return a; }
V round_up(V a) { return a; }
V round_inwards(V a) { return a; }
V round_to_even(V a) { return a; }

// On magnitudes, because signed division is undefined for negatives. Dividing by zero gives zero.
V divide_inwards(V a, V b) {
  V magnitude = V(uvec4(absolute(a)) / max(uvec4(absolute(b)), 1u));
  return select(nonzero(b), select(notEqual(is_negative(a), is_negative(b)), -magnitude, magnitude), V(0));
}

V left_over(V a, V b) { return a - divide_inwards(a, b) * b; }

// A negative shift, like one past the width, shifts everything out.
V shift_left(V a, V b) { return select(lessThan(uvec4(b), uvec4(32)), a << (uvec4(b) & 31u), V(0)); }
V shift_right(V a, V b) { return select(lessThan(uvec4(b), uvec4(32)), a >> (uvec4(b) & 31u), -V(is_negative(a))); }

#endif
