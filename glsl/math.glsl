// The GPU's helpers for cpp/elementwise/definitions.inc. GLSL leaves its own functions undefined at the edges of their
// domains, and allows them large errors elsewhere, so each helper spells out those cases.

V tw_bool(V a) { return V(nonzero(a)); }
V tw_isnan(V a) { return V(is_nan(a)); }
V tw_eq(V a, V b) { return V(same(a, b)); }
V tw_lt(V a, V b) { return V(less(a, b)); }
V tw_le(V a, V b) { return V(at_most(a, b)); }
V tw_where(V condition, V a, V b) { return select(nonzero(condition), a, b); }
V tw_maximum(V a, V b) { return larger(a, b); }
V tw_minimum(V a, V b) { return smaller(a, b); }
V tw_relu(V a) { return select(less(a, V(0)), V(0), a); }

V tw_clip(V a, V low, V high) {
  V raised = select(less(a, low), low, a);
  return select(less(high, raised), high, raised);
}

#if FLOATING

#define INFINITY from_bits(uvec4(0x7f800000u))
#define NAN from_bits(uvec4(0x7fc00000u))

bvec4 is_finite(V a) { return lessThan(magnitude_bits(a), uvec4(0x7f800000u)); }
bvec4 is_infinite(V a) { return equal(magnitude_bits(a), uvec4(0x7f800000u)); }
// Below zero, so not -0 or NaN.
bvec4 is_negative(V a) { return lessThan(to_bits(a) - 0x80000001u, uvec4(0x7f800000u)); }
V copysign(V magnitude, V a) { return from_bits(magnitude_bits(magnitude) | (to_bits(a) & 0x80000000u)); }
V propagate_nan(V a, V value) { return select(is_nan(a), a, value); }

// The identity, but the compiler cannot know that, and so cannot reassociate arithmetic across it.
V no_reassociation(V a) { return from_bits(to_bits(a) ^ uint(OPAQUE_ZERO)); }

// a times 2^n, in two factors so that neither overflows before the result does.
V times_power_of_two(V a, ivec4 n) {
  ivec4 first = n >> 1;
  return no_reassociation(a * intBitsToFloat((first + 127) << 23)) * intBitsToFloat((n - first + 127) << 23);
}

V tw_isfinite(V a) { return V(is_finite(a)); }
V tw_signbit(V a) { return V(to_bits(a) >> 31); }
V tw_abs(V a) { return from_bits(magnitude_bits(a)); }
V tw_neg(V a) { return from_bits(to_bits(a) ^ 0x80000000u); }
V tw_sqrt(V a) { return select(is_negative(a), NAN, select(both(is_finite(a), nonzero(a)), sqrt(a), a)); }

// A GPU may multiply by the reciprocal, which is subnormal for a divisor above 2^126. Both operands then shrink first.
V tw_div(V a, V b) {
  V scale = select(greaterThan(magnitude_bits(b), uvec4(0x7e000000u)), V(0.25), V(1));
  return no_reassociation(a * scale) / no_reassociation(b * scale);
}

// The built-ins may lose the sign of a zero.
V tw_floor(V a) { return select(is_finite(a), copysign(floor(a), a), a); }
V tw_ceil(V a) { return select(is_finite(a), copysign(ceil(a), a), a); }
V tw_trunc(V a) { return select(is_finite(a), copysign(trunc(a), a), a); }
V tw_round(V a) { return select(is_finite(a), copysign(roundEven(a), a), a); }

// The remainder of two magnitudes, given as bits. Long division of the mantissas, seven bits at a time, keeps it exact.
float fmod_of_bits(uint x, uint y) {
  if (x < y || y == 0u || x >= 0x7f800000u) return uintBitsToFloat(x);
  // A subnormal has the exponent of the smallest normal number, and no leading 1.
  uint x_exponent = max(x >> 23, 1u);
  uint y_exponent = max(y >> 23, 1u);
  uint divisor = y - ((y_exponent - 1u) << 23);
  uint rest = (x - ((x_exponent - 1u) << 23)) % divisor;
  for (int bits = int(x_exponent - y_exponent); bits > 0; bits -= 7) rest = (rest << min(bits, 7)) % divisor;
  // In the other order, the product could overflow.
  return no_reassociation(V(float(rest) / 8388608.0)).x * uintBitsToFloat(y_exponent << 23);
}

V tw_fmod(V a, V b) {
  uvec4 x = magnitude_bits(a);
  uvec4 y = magnitude_bits(b);
  V rest = V(fmod_of_bits(x.x, y.x), fmod_of_bits(x.y, y.y), fmod_of_bits(x.z, y.z), fmod_of_bits(x.w, y.w));
  return select(both(both(is_finite(a), nonzero(b)), not(is_nan(b))), copysign(rest, a), NAN);
}

// A GPU's quotient may be just short of a whole number, which truncation would turn into an error of one.
V tw_trunc_div(V a, V b) {
  V ratio = tw_div(a, b);
  V exact = copysign(roundEven(tw_div(no_reassociation(a - tw_fmod(a, b)), b)), ratio);
  return select(less(tw_abs(ratio), V(4194304)), exact, tw_trunc(ratio));
}

// min(|a|, |b|) / max(|a|, |b|), or 0 at the origin.
V ratio_of_magnitudes(V a, V b) {
  V high = max(tw_abs(a), tw_abs(b));
  V low = min(tw_abs(a), tw_abs(b));
  return select(equal(low, high), V(greaterThan(high, V(0))), tw_div(low, high));
}

V tw_hypot(V a, V b) {
  V ratio = ratio_of_magnitudes(a, b);
  V value = max(tw_abs(a), tw_abs(b)) * sqrt(1.0 + ratio * ratio);
  return select(either(is_infinite(a), is_infinite(b)), INFINITY, select(ordered(a, b), value, NAN));
}

#else

bvec4 is_negative(V a) { return less(a, V(0)); }

// Not `-a`: some Adrenos negate unsigned vectors in 16 bits.
V tw_neg(V a) { return V(0) - a; }
V tw_abs(V a) { return select(is_negative(a), tw_neg(a), a); }
V tw_isfinite(V a) { return V(1); }
V tw_signbit(V a) { return V(is_negative(a)); }
V tw_floor(V a) { return a; }
V tw_ceil(V a) { return a; }
V tw_trunc(V a) { return a; }
V tw_round(V a) { return a; }

// By squaring, wrapping on overflow. A negative exponent truncates towards zero.
V tw_pow(V a, V b) {
  V product = V(1);
  V square = a;
  for (uvec4 bits = uvec4(tw_abs(b)); bits != uvec4(0); bits >>= 1, square *= square) {
    product = select(bvec4(bits & 1u), product * square, product);
  }
  return select(both(is_negative(b), notEqual(tw_abs(a), V(1))), V(0), product);
}

// On magnitudes, because signed division is undefined for negatives. Dividing by zero gives zero.
V tw_trunc_div(V a, V b) {
  V magnitude = V(uvec4(tw_abs(a)) / max(uvec4(tw_abs(b)), 1u));
  return select(nonzero(b), select(notEqual(is_negative(a), is_negative(b)), tw_neg(magnitude), magnitude), V(0));
}

V tw_fmod(V a, V b) { return a - tw_trunc_div(a, b) * b; }

// A negative shift, like one past the width, shifts everything out.
V tw_shift_left(V a, V b) { return select(lessThan(uvec4(b), uvec4(32)), a << (uvec4(b) & 31u), V(0)); }

V tw_shift_right(V a, V b) {
  return select(lessThan(uvec4(b), uvec4(32)), a >> (uvec4(b) & 31u), tw_neg(V(is_negative(a))));
}

#endif
