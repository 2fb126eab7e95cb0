// The GPU's transcendental functions, for float shaders. They follow math.glsl.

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

V two_to_the(V a) {
  V x = clamp(a, -151.0, 129.0);
  ivec4 n = ivec4(roundEven(x));
  return keeping_nan(a, pinned(exp2(x - V(n)) * two_to(n >> 1)) * two_to(n - (n >> 1)));
}

V exponential_minus_one(V a) {
  V series = a * (1.0 + a * (0.5 + a * (1.0 / 6.0 + a * (1.0 / 24.0 + a * (1.0 / 120.0 + a * (1.0 / 720.0 + a / 5040.0))))));
  return select(less(absolute(a), V(0.35)), series, exponential(a) - 1.0);
}

V logarithm_of_one_plus(V a) { return select(less(absolute(a), V(0.3)), log_near_one(a), logarithm(pinned(1.0 + a))); }

// Exact at powers of two.
V binary_logarithm(V a) {
  V value = logarithm(a) * 1.44269504;
  return select(bvec4(to_bits(a) & 0x7fffffu), value, round_to_even(value));
}

// atan2. The built-in is undefined at the origin and loose elsewhere.
V angle(V y, V x) {
  V high = max(absolute(x), absolute(y));
  V low = min(absolute(x), absolute(y));
  V ratio = select(nonzero(high), select(equal(low, high), V(1), low / high), V(0));
  bvec4 steep = greaterThan(ratio, V(0.41421356));
  V r = select(steep, (ratio - 1.0) / (ratio + 1.0), ratio);
  V t = r * r;
  V series = 1.0 / 9.0 + t * (-1.0 / 11.0 + t * (1.0 / 13.0 - t / 15.0));
  V value = r + r * t * (-1.0 / 3.0 + t * (0.2 + t * (-1.0 / 7.0 + t * series))) + V(steep) * 0.785398163;
  value = select(greaterThan(absolute(y), absolute(x)), 1.57079633 - value, value);
  value = select(bvec4(to_bits(x) >> 31), 3.14159265 - value, value);
  return select(ordered(x, y), with_sign_of(value, y), NAN);
}

V hyperbolic_cosine(V a) {
  V root = exponential(0.5 * absolute(a));
  return pinned(0.5 * root) * root + 0.5 / root / root;
}

V hyperbolic_sine(V a) { return hyperbolic_cosine(a) * hyperbolic_tangent(a); }

V area_sine(V a) {
  V x = absolute(a);
  V modest = logarithm_of_one_plus(x + x * x / (1.0 + sqrt(1.0 + x * x)));
  return with_sign_of(select(less(x, V(1e8)), modest, logarithm(x) + 0.693147181), a);
}

V area_cosine(V a) {
  V excess = pinned(a - 1.0);
  V modest = logarithm_of_one_plus(excess + square_root(excess * (excess + 2.0)));
  return select(less(a, V(1)), NAN, select(less(a, V(1e8)), modest, logarithm(a) + 0.693147181));
}

// The same fit as in cpp/elementwise/special_functions.h.
V error_complement(V a) {
  V x = min(absolute(a), 20.0);
  V t = 2.0 / (2.0 + x);
  V fit = 0.27886807 + t * (-1.13520398 + t * (1.48851587 + t * (-0.82215223 + t * 0.17087277)));
  fit = -1.26551223 + t * (1.00002368 + t * (0.37409196 + t * (0.09678418 + t * (-0.18628806 + t * fit))));
  V tail = t * exponential(fit - x * x);
  return keeping_nan(a, select(is_negative(a), 2.0 - tail, tail));
}

V error_function(V a) {
  V t = a * a;
  V series = 1.12837917 * a * (1.0 + t * (-1.0 / 3.0 + t * (0.1 + t * (-1.0 / 42.0 + t * (1.0 / 216.0 - t / 1320.0)))));
  return select(less(absolute(a), V(0.5)), series, with_sign_of(1.0 - error_complement(absolute(a)), a));
}
