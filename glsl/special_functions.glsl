// The GPU's transcendental functions, for float shaders. They follow math.glsl.

// The first 12 bits of a. The product of two such numbers is exact.
V high_part(V a) { return from_bits(to_bits(a) & 0xfffff000u); }

// e^(high + low), without rounding the sum, which must lie within ±170. It is computed as 2^n e^r, because the built-in
// loses accuracy in proportion to its argument.
V exp_of_sum(V high, V low) {
  V n = roundEven((high + low) * 1.44269504);
  V r = no_reassociation(high - n * 0.693359375) + (n * 2.12194440e-4 + low);
  return times_power_of_two(exp(r), ivec4(n));
}

V tw_exp(V a) { return propagate_nan(a, exp_of_sum(clamp(a, -104.0, 89.0), V(0))); }

V tw_exp2(V a) {
  V x = clamp(a, -151.0, 129.0);
  V n = roundEven(x);
  return propagate_nan(a, times_power_of_two(exp2(x - n), ivec4(n)));
}

V tw_expm1(V a) {
  V rest = 1.0 / 120.0 + a * (1.0 / 720.0 + a * (1.0 / 5040.0 + a / 40320.0));
  V series = a * (1.0 + a * (0.5 + a * (1.0 / 6.0 + a * (1.0 / 24.0 + a * rest))));
  return select(less(tw_abs(a), V(0.55)), copysign(series, a), tw_exp(a) - 1.0);
}

// Splits a positive a into 2^exponent times the result, which lies between √½ and √2.
V split_mantissa(V a, out V exponent) {
  // The bits of a subnormal, read as an integer, are its value times 2^149.
  bvec4 is_subnormal = lessThan(to_bits(a), uvec4(0x800000u));
  ivec4 bits = floatBitsToInt(select(is_subnormal, V(floatBitsToInt(a)), a));
  ivec4 shift = (bits - 0x3f3504f3) >> 23;
  exponent = V(select(is_subnormal, shift - 149, shift));
  return intBitsToFloat(bits - (shift << 23));
}

// atanh(s) - s, for |s| up to 0.3.
V atanh_tail(V s) {
  V t = s * s;
  return s * t * (1.0 / 3.0 + t * (1.0 / 5.0 + t * (1.0 / 7.0 + t * (1.0 / 9.0 + t * (1.0 / 11.0 + t / 13.0)))));
}

// log(1 + a) for a from -0.45 to 0.85, where the built-in has only an absolute accuracy. It is 2 atanh(s), arranged so
// that the division's error reaches only the smaller terms.
V log1p_near_zero(V a) {
  V s = a / (2.0 + a);
  return a - no_reassociation(a * s - 2.0 * atanh_tail(s));
}

// exponent × per_exponent + log(mantissa) × per_log, which serves for any base.
V scaled_log(V a, float per_exponent, float per_log) {
  V exponent;
  V mantissa = split_mantissa(a, exponent);
  V value = exponent * per_exponent + log1p_near_zero(no_reassociation(mantissa - 1.0)) * per_log;
  return select(is_negative(a), NAN, select(nonzero(a), select(is_finite(a), value, a), tw_neg(INFINITY)));
}

V tw_log(V a) { return scaled_log(a, 0.693147181, 1.0); }
V tw_log2(V a) { return scaled_log(a, 1.0, 1.44269504); }
V tw_log10(V a) { return scaled_log(a, 0.301029996, 0.434294482); }

V tw_log1p(V a) {
  return select(less(tw_abs(a), V(0.45)), copysign(log1p_near_zero(a), a), tw_log(no_reassociation(1.0 + a)));
}

V tw_logit(V a) {
  V s = no_reassociation(2.0 * a - 1.0);
  return select(less(tw_abs(s), V(0.3)), 2.0 * (s + atanh_tail(s)), tw_log(tw_div(a, 1.0 - a)));
}

// log2(a) as the result, which has 12 bits, plus `low`: about 29 bits in all. a is positive and finite.
V extended_log2(V a, out V low) {
  V exponent;
  V mantissa = split_mantissa(a, exponent);
  // log(mantissa) is 2 atanh(s), and s = s_high + s_low.
  V above = no_reassociation(mantissa - 1.0);
  V below = mantissa + 1.0;
  V s = above / below;
  V s_high = high_part(s);
  V below_high = high_part(below);
  V below_low = mantissa - no_reassociation(below_high - 1.0);
  V s_low = (no_reassociation(above - s_high * below_high) - s_high * below_low) / below;
  // The factor is 2 / ln 2, of which 2.884765625 is the first 12 bits.
  V head = no_reassociation(s_high * 2.884765625);
  V tail = no_reassociation(s_high * 6.24456778e-4 + (s_low + atanh_tail(s_high + s_low)) * 2.88539008);
  V high = high_part(exponent + head + tail);
  low = tail - no_reassociation(no_reassociation(high - exponent) - head);
  return high;
}

// a^b for a positive, finite a. The exponent multiplies the logarithm's error, so that needs extra bits.
V positive_pow(V a, V b) {
  V log_low;
  V log_high = extended_log2(a, log_low);
  V b_high = high_part(b);
  V high = no_reassociation(b_high * log_high);
  V low = no_reassociation(no_reassociation(b - b_high) * log_high + b * log_low);
  V n = roundEven(high + low);
  return times_power_of_two(exp2(clamp(no_reassociation(high - n) + low, -1.0, 1.0)), ivec4(clamp(n, -200.0, 200.0)));
}

V tw_pow(V a, V b) {
  V base = tw_abs(a);
  // Past 2^31, an exponent takes any base but 1 to zero or infinity.
  V value = positive_pow(base, clamp(b, -2147483648.0, 2147483648.0));
  // Small whole powers are also multiplied out. That is exact where the result fits, and is taken if the two agree.
  bvec4 whole = same(b, floor(b));
  uvec4 count = uvec4(clamp(b, 0.0, 15.0));
  V product = V(1);
  V square = base;
  for (int bit = 0; bit < 4; ++bit, square *= square) product = select(bvec4((count >> bit) & 1u), product * square, product);
  bvec4 agrees = lessThanEqual(abs(ivec4(to_bits(product) - to_bits(value))), ivec4(6));
  value = select(both(same(V(count), b), agrees), product, value);
  V limit = select(equal(nonzero(a), is_negative(b)), V(0), INFINITY);
  value = select(both(is_finite(a), nonzero(a)), value, limit);
  value = select(both(whole, less(floor(b * 0.5), b * 0.5)), copysign(value, a), value);
  value = select(either(not(ordered(a, b)), both(both(is_negative(a), is_finite(a)), not(whole))), NAN, value);
  return select(either(same(a, V(1)), not(nonzero(b))), V(1), value);
}

// Four words of the binary expansion of 1 / 2π, from word `first`. Word 0 is its whole part.
uvec4 inverse_two_pi_words(int first) {
  return first == 0   ? uvec4(0x00000000u, 0x28be60dbu, 0x9391054au, 0x7f09d5f4u)
         : first == 1 ? uvec4(0x28be60dbu, 0x9391054au, 0x7f09d5f4u, 0x7d4d3770u)
         : first == 2 ? uvec4(0x9391054au, 0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u)
         : first == 3 ? uvec4(0x7f09d5f4u, 0x7d4d3770u, 0x36d8a566u, 0x4f10e410u)
                      : uvec4(0x7d4d3770u, 0x36d8a566u, 0x4f10e410u, 0x7f9458eau);
}

// The 96 bits of 1 / 2π from bit `first`.
uvec3 inverse_two_pi_bits(int first) {
  uvec4 words = inverse_two_pi_words(first >> 5);
  return (words.xyz << (first & 31)) | ((words.yzw >> 1) >> (31 - (first & 31)));
}

// The upper 32 bits of a × b, where a has 24 bits.
uvec4 multiply_high(uvec4 a, uvec4 b) {
  uvec4 middle = (a & 0xffffu) * (b >> 16) + (((a & 0xffffu) * (b & 0xffffu)) >> 16);
  return (a >> 16) * (b >> 16) + (middle >> 16) + (((a >> 16) * (b & 0xffffu) + (middle & 0xffffu)) >> 16);
}

// Payne-Hanek reduction: |a| is `quadrant` right angles plus the result, which lies within ±π/4. The fraction of a turn
// is kept in 64 bits, since up to 30 of them cancel near a multiple of π/2.
V reduce_angle(V a, out uvec4 quadrant) {
  uvec4 mantissa = (to_bits(a) & 0x7fffffu) | 0x800000u;
  ivec4 first = clamp(ivec4(magnitude_bits(a) >> 23) - 118, 0, 136);
  uvec3 x = inverse_two_pi_bits(first.x);
  uvec3 y = inverse_two_pi_bits(first.y);
  uvec3 z = inverse_two_pi_bits(first.z);
  uvec3 w = inverse_two_pi_bits(first.w);
  uvec4 middle = uvec4(x.y, y.y, z.y, w.y);
  uvec4 carried = uvec4(V(mantissa) * V(uvec4(x.z, y.z, z.z, w.z) >> 8) / 16777216.0);
  uvec4 low = mantissa * middle + carried;
  uvec4 high = mantissa * uvec4(x.x, y.x, z.x, w.x) + multiply_high(mantissa, middle);
  high = select(lessThan(low, carried), high + 1u, high);
  quadrant = (high + 0x20000000u) >> 30;
  // The low word counts as signed, so that the two words do not cancel each other.
  V fraction = V(ivec4(high - (quadrant << 30) + (low >> 31))) + V(ivec4(low)) / 4294967296.0;
  bvec4 is_small = lessThan(tw_abs(a), V(0.785));
  quadrant = select(is_small, uvec4(0), quadrant);
  return select(is_small, tw_abs(a), fraction * 1.46291808e-9);
}

// sin(|a| + quarters π/2). The built-ins are accurate only to an absolute 2^-11, and only within ±π.
V shifted_sin(V a, uint quarters) {
  uvec4 quadrant;
  V r = reduce_angle(a, quadrant);
  V t = r * r;
  V odd = r + r * t * (-1.0 / 6.0 + t * (1.0 / 120.0 + t * (-1.0 / 5040.0 + t / 362880.0)));
  V even = 1.0 + t * (-0.5 + t * (1.0 / 24.0 + t * (-1.0 / 720.0 + t / 40320.0)));
  quadrant += quarters;
  V value = select(bvec4(quadrant & 1u), even, odd);
  return select(is_finite(a), select(bvec4(quadrant & 2u), -value, value), NAN);
}

V tw_sin(V a) { return from_bits(to_bits(shifted_sin(a, 0u)) ^ (to_bits(a) & 0x80000000u)); }
V tw_cos(V a) { return shifted_sin(a, 1u); }

// The built-in is undefined at the origin, and has no promised accuracy to speak of elsewhere.
V tw_atan2(V y, V x) {
  V ratio = ratio_of_magnitudes(x, y);
  bvec4 steep = greaterThan(ratio, V(0.41421356));
  V r = select(steep, (ratio - 1.0) / (ratio + 1.0), ratio);
  V t = r * r;
  V series = 1.0 / 9.0 + t * (-1.0 / 11.0 + t * (1.0 / 13.0 - t / 15.0));
  V value = r + r * t * (-1.0 / 3.0 + t * (0.2 + t * (-1.0 / 7.0 + t * series))) + select(steep, V(0.785398163), V(0));
  value = select(greaterThan(tw_abs(y), tw_abs(x)), 1.57079633 - value, value);
  value = select(bvec4(to_bits(x) >> 31), 3.14159265 - value, value);
  return select(ordered(x, y), copysign(value, y), NAN);
}

V sqrt_one_minus_square(V a) { return tw_sqrt(no_reassociation(1.0 - a) * no_reassociation(1.0 + a)); }
V tw_asin(V a) { return tw_atan2(a, sqrt_one_minus_square(a)); }
V tw_acos(V a) { return tw_atan2(sqrt_one_minus_square(a), a); }

V tw_tanh(V a) {
  V tail = tw_exp(-2.0 * tw_abs(a));
  // Near zero 1 - tail cancels, so the Taylor series takes over.
  V t = a * a;
  V series = a * (1.0 + t * (-1.0 / 3.0 + t * (2.0 / 15.0 + t * (-17.0 / 315.0 + t * 62.0 / 2835.0))));
  return propagate_nan(a, copysign(select(less(tw_abs(a), V(0.25)), series, (1.0 - tail) / (1.0 + tail)), a));
}

V tw_sigmoid(V a) {
  V tail = tw_exp(-tw_abs(a));
  return propagate_nan(a, select(is_negative(a), tail, V(1)) / (1.0 + tail));
}

// From e^(|a| / 2), which does not overflow before the result does.
V tw_cosh(V a) {
  V root = tw_exp(0.5 * tw_abs(a));
  return no_reassociation(0.5 * root) * root + 0.5 / root / root;
}

V tw_sinh(V a) { return tw_cosh(a) * tw_tanh(a); }

V tw_asinh(V a) {
  V x = tw_abs(a);
  V modest = tw_log1p(x + x * x / (1.0 + sqrt(1.0 + x * x)));
  return copysign(select(less(x, V(1e8)), modest, tw_log(x) + 0.693147181), a);
}

V tw_acosh(V a) {
  V excess = no_reassociation(a - 1.0);
  V modest = tw_log1p(excess + tw_sqrt(excess * (excess + 2.0)));
  return select(less(a, V(1)), NAN, select(less(a, V(1e8)), modest, tw_log(a) + 0.693147181));
}

V tw_atanh(V a) {
  V x = tw_abs(a);
  V value = select(less(x, V(1)), 0.5 * tw_log1p(2.0 * x / (1.0 - x)), select(same(x, V(1)), INFINITY, NAN));
  return copysign(value, a);
}

// The scaled complementary error function, e^(x²) erfc(x). It is the fit in cpp/backend/cpu/simd/special_functions.h.
V erfcx_fit(V x) {
  V t = 2.0 / (2.0 + x);
  V rest = -0.0251743346 + t * (0.275972277 + t * (-0.48537764 + t * (0.283698589 - t * 0.0588899814)));
  return t * (0.282087684 + t * (0.282353461 + t * (0.243261233 + t * (0.202068701 + t * rest))));
}

// e^(-rate x²), where the rate is a power of two, without the error that rounding x² would bring.
V gaussian(V x, float rate) {
  V high = high_part(x);
  return exp_of_sum(no_reassociation(-rate * high * high), no_reassociation(high - x) * (high + x) * rate);
}

V tw_erfc(V a) {
  V x = min(tw_abs(a), 11.0);
  V tail = erfcx_fit(x) * gaussian(x, 1.0);
  return propagate_nan(a, select(is_negative(a), 2.0 - tail, tail));
}

// The standard normal distribution function.
V tw_ndtr(V a) {
  V x = min(tw_abs(a), 15.0);
  V tail = 0.5 * erfcx_fit(x * 0.707106781) * gaussian(x, 0.5);
  return propagate_nan(a, select(is_negative(a), tail, 1.0 - tail));
}

V tw_erf(V a) {
  V t = a * a;
  V series = 1.12837917 * a * (1.0 + t * (-1.0 / 3.0 + t * (0.1 + t * (-1.0 / 42.0 + t * (1.0 / 216.0 - t / 1320.0)))));
  return copysign(select(less(tw_abs(a), V(0.5)), series, 1.0 - tw_erfc(tw_abs(a))), a);
}
