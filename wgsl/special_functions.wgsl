// The transcendental functions. They use the methods of glsl/special_functions.glsl, a value at a time.

// The first 12 bits of a. The product of two such numbers is exact.
fn high_part(a: f32) -> f32 { return from_bits(to_bits(a) & 0xfffff000u); }

fn tw_exp2(a: f32) -> f32 {
  let x = clamp(a, -151, 129);
  return propagate_nan(a, times_power_of_two(exp2(x - round(x)), i32(round(x))));
}

fn tw_expm1(a: f32) -> f32 {
  if (!less(tw_abs(a), 0.55)) { return tw_exp(a) - 1; }
  let rest = 1.0 / 120 + a * (1.0 / 720 + a * (1.0 / 5040 + a / 40320));
  return copysign(a * (1 + a * (0.5 + a * (1.0 / 6 + a * (1.0 / 24 + a * rest)))), a);
}

// A positive number as `mantissa`, which lies between √½ and √2, times 2^exponent.
struct Split { mantissa: f32, exponent: f32 }

fn split(a: f32) -> Split {
  // The bits of a subnormal, read as an integer, are its value times 2^149.
  let is_subnormal = to_bits(a) < 0x800000u;
  let bits = bitcast<i32>(select(a, f32(to_bits(a)), is_subnormal));
  let shift = (bits - 0x3f3504f3) >> 23;
  return Split(bitcast<f32>(bits - (shift << 23)), f32(select(shift, shift - 149, is_subnormal)));
}

// atanh(s) - s, for |s| up to 0.3.
fn atanh_tail(s: f32) -> f32 {
  let t = s * s;
  return s * t * (1.0 / 3 + t * (1.0 / 5 + t * (1.0 / 7 + t * (1.0 / 9 + t * (1.0 / 11 + t / 13)))));
}

// log(1 + a) for a from -0.45 to 0.85, where the built-in has only an absolute accuracy. It is 2 atanh(s), arranged so
// that the division's error reaches only the smaller terms.
fn log1p_near_zero(a: f32) -> f32 {
  let s = a / (2 + a);
  return a - no_reassociation(a * s - 2 * atanh_tail(s));
}

// exponent × per_exponent + log(mantissa) × per_log, which serves for any base.
fn scaled_log(a: f32, per_exponent: f32, per_log: f32) -> f32 {
  if (is_negative(a)) { return nan(); }
  if (!nonzero(a)) { return tw_neg(infinity()); }
  let parts = split(a);
  let value = parts.exponent * per_exponent + log1p_near_zero(no_reassociation(parts.mantissa - 1)) * per_log;
  return select(a, value, is_finite(a));
}

fn tw_log(a: f32) -> f32 { return scaled_log(a, 0.693147181, 1); }
fn tw_log2(a: f32) -> f32 { return scaled_log(a, 1, 1.44269504); }
fn tw_log10(a: f32) -> f32 { return scaled_log(a, 0.301029996, 0.434294482); }

fn tw_log1p(a: f32) -> f32 {
  if (less(tw_abs(a), 0.45)) { return copysign(log1p_near_zero(a), a); }
  return tw_log(no_reassociation(1 + a));
}

fn tw_logit(a: f32) -> f32 {
  let s = no_reassociation(2 * a - 1);
  if (less(tw_abs(s), 0.3)) { return 2 * (s + atanh_tail(s)); }
  return tw_log(rough_quotient(a, 1 - a));
}

// log2(a) as the sum of x, which has 12 bits, and y: about 29 bits in all. a is positive and finite.
fn extended_log2(a: f32) -> vec2f {
  let parts = split(a);
  // log(mantissa) is 2 atanh(s), and s = s_high + s_low.
  let above = no_reassociation(parts.mantissa - 1);
  let below = parts.mantissa + 1;
  let s_high = high_part(above / below);
  let below_low = parts.mantissa - no_reassociation(high_part(below) - 1);
  let s_low = (no_reassociation(above - s_high * high_part(below)) - s_high * below_low) / below;
  // The factor is 2 / ln 2, of which 2.884765625 is the first 12 bits.
  let head = no_reassociation(s_high * 2.884765625);
  let tail = no_reassociation(s_high * 6.24456778e-4 + (s_low + atanh_tail(s_high + s_low)) * 2.88539008);
  let high = high_part(parts.exponent + head + tail);
  return vec2(high, tail - no_reassociation(no_reassociation(high - parts.exponent) - head));
}

// a^b for a positive, finite a. The exponent multiplies the logarithm's error, so that needs extra bits.
fn positive_pow(a: f32, power: f32) -> f32 {
  // Past 2^31, an exponent takes any base but 1 to zero or infinity.
  let b = clamp(power, -0x1p31, 0x1p31);
  let logarithm = extended_log2(a);
  let high = no_reassociation(high_part(b) * logarithm.x);
  let low = no_reassociation(no_reassociation(b - high_part(b)) * logarithm.x + b * logarithm.y);
  let n = round(high + low);
  let value = times_power_of_two(exp2(clamp(no_reassociation(high - n) + low, -1, 1)), i32(clamp(n, -200, 200)));

  // Small whole powers are also multiplied out. That is exact where the result fits, and is taken if the two agree.
  let count = u32(clamp(b, 0, 15));
  var product = 1.0;
  var square = a;
  for (var bit = 0u; bit < 4; bit++) {
    if (((count >> bit) & 1) == 1) { product *= square; }
    square *= square;
  }
  return select(value, product, f32(count) == b && abs(i32(to_bits(product) - to_bits(value))) <= 6);
}

fn tw_pow(a: f32, b: f32) -> f32 {
  if (same(a, 1) || !nonzero(b)) { return 1; }
  let is_whole = same(b, floor(b));
  if (!ordered(a, b) || (is_negative(a) && is_finite(a) && !is_whole)) { return nan(); }
  var value = select(infinity(), 0, nonzero(a) == is_negative(b));
  if (is_finite(a) && nonzero(a)) { value = positive_pow(tw_abs(a), b); }
  return select(value, copysign(value, a), is_whole && less(floor(b * 0.5), b * 0.5));
}

// The 96 bits of 1 / 2π from bit `first`. Word 0 is its whole part.
fn inverse_two_pi_bits(first: u32) -> vec3u {
  const WORDS = array(0u, 0x28be60db, 0x9391054a, 0x7f09d5f4, 0x7d4d3770, 0x36d8a566, 0x4f10e410, 0x7f9458ea);
  let at = first >> 5;
  let words = vec4(WORDS[at], WORDS[at + 1], WORDS[at + 2], WORDS[at + 3]);
  return (words.xyz << vec3(first & 31)) | ((words.yzw >> vec3(1u)) >> vec3(31 - (first & 31)));
}

// The upper 32 bits of a × b, where a has 24 bits.
fn multiply_high(a: u32, b: u32) -> u32 {
  let middle = (a & 0xffff) * (b >> 16) + (((a & 0xffff) * (b & 0xffff)) >> 16);
  return (a >> 16) * (b >> 16) + (middle >> 16) + (((a >> 16) * (b & 0xffff) + (middle & 0xffff)) >> 16);
}

// An angle as a number of right angles, and a rest that lies within ±π/4.
struct Angle { quadrant: u32, rest: f32 }

// Payne-Hanek reduction of |a|. The fraction of a turn is kept in 64 bits, since up to 30 of them cancel near a multiple
// of π/2.
fn reduce_angle(a: f32) -> Angle {
  if (tw_abs(a) < 0.785) { return Angle(0, tw_abs(a)); }
  let mantissa = (to_bits(a) & 0x7fffff) | 0x800000;
  let words = inverse_two_pi_bits(u32(clamp(exponent_of(a) + 9, 0, 136)));
  let carried = multiply_high(mantissa, words.z);
  let low = mantissa * words.y + carried;
  let high = mantissa * words.x + multiply_high(mantissa, words.y) + u32(low < carried);
  let quadrant = (high + 0x20000000) >> 30;
  // The low word counts as signed, so that the two words do not cancel each other.
  let fraction = f32(i32(high - (quadrant << 30) + (low >> 31))) + f32(i32(low)) * 0x1p-32;
  return Angle(quadrant, fraction * 1.46291808e-9);
}

// sin(|a| + quarters π/2). The built-ins are accurate only to an absolute 2^-11, and only within ±π.
fn shifted_sin(a: f32, quarters: u32) -> f32 {
  let angle = reduce_angle(a);
  let t = angle.rest * angle.rest;
  let odd = angle.rest + angle.rest * t * (-1.0 / 6 + t * (1.0 / 120 + t * (-1.0 / 5040 + t / 362880)));
  let even = 1 + t * (-0.5 + t * (1.0 / 24 + t * (-1.0 / 720 + t / 40320)));
  let quadrant = angle.quadrant + quarters;
  let value = select(odd, even, (quadrant & 1) != 0);
  return select(nan(), select(value, -value, (quadrant & 2) != 0), is_finite(a));
}

fn tw_sin(a: f32) -> f32 { return from_bits(to_bits(shifted_sin(a, 0)) ^ (to_bits(a) & 0x80000000u)); }
fn tw_cos(a: f32) -> f32 { return shifted_sin(a, 1); }

// The built-in is undefined at the origin, and has no promised accuracy to speak of elsewhere.
fn tw_atan2(y: f32, x: f32) -> f32 {
  let ratio = ratio_of_magnitudes(x, y);
  let is_steep = ratio > 0.41421356;
  let r = select(ratio, (ratio - 1) / (ratio + 1), is_steep);
  let t = r * r;
  let series = 1.0 / 9 + t * (-1.0 / 11 + t * (1.0 / 13 - t / 15));
  var value = r + r * t * (-1.0 / 3 + t * (0.2 + t * (-1.0 / 7 + t * series))) + select(0, 0.785398163, is_steep);
  if (tw_abs(y) > tw_abs(x)) { value = 1.57079633 - value; }
  if ((to_bits(x) >> 31) == 1) { value = 3.14159265 - value; }
  return select(nan(), copysign(value, y), ordered(x, y));
}

fn sqrt_one_minus_square(a: f32) -> f32 { return tw_sqrt(no_reassociation(1 - a) * no_reassociation(1 + a)); }
fn tw_asin(a: f32) -> f32 { return tw_atan2(a, sqrt_one_minus_square(a)); }
fn tw_acos(a: f32) -> f32 { return tw_atan2(sqrt_one_minus_square(a), a); }

fn tw_tanh(a: f32) -> f32 {
  let tail = tw_exp(-2 * tw_abs(a));
  // Near zero 1 - tail cancels, so the Taylor series takes over.
  let t = a * a;
  let series = a * (1 + t * (-1.0 / 3 + t * (2.0 / 15 + t * (-17.0 / 315 + t * (62.0 / 2835)))));
  return propagate_nan(a, copysign(select((1 - tail) / (1 + tail), series, tw_abs(a) < 0.25), a));
}

fn tw_sigmoid(a: f32) -> f32 {
  let tail = tw_exp(-tw_abs(a));
  return propagate_nan(a, select(1, tail, is_negative(a)) / (1 + tail));
}

// From e^(|a| / 2), which does not overflow before the result does.
fn tw_cosh(a: f32) -> f32 {
  let root = tw_exp(0.5 * tw_abs(a));
  return no_reassociation(0.5 * root) * root + 0.5 / root / root;
}

fn tw_sinh(a: f32) -> f32 { return tw_cosh(a) * tw_tanh(a); }

fn tw_asinh(a: f32) -> f32 {
  let x = tw_abs(a);
  if (less(x, 1e8)) { return copysign(tw_log1p(x + x * x / (1 + sqrt(1 + x * x))), a); }
  return copysign(tw_log(x) + 0.693147181, a);
}

fn tw_acosh(a: f32) -> f32 {
  if (less(a, 1)) { return nan(); }
  if (!less(a, 1e8)) { return tw_log(a) + 0.693147181; }
  let excess = no_reassociation(a - 1);
  return tw_log1p(excess + tw_sqrt(excess * (excess + 2)));
}

fn tw_atanh(a: f32) -> f32 {
  let x = tw_abs(a);
  if (less(x, 1)) { return copysign(0.5 * tw_log1p(2 * x / (1 - x)), a); }
  return copysign(select(nan(), infinity(), same(x, 1)), a);
}

// The scaled complementary error function, e^(x²) erfc(x). It is the fit in cpp/backend/cpu/simd/special_functions.h.
fn erfcx_fit(x: f32) -> f32 {
  let t = 2 / (2 + x);
  let rest = -0.0251743346 + t * (0.275972277 + t * (-0.48537764 + t * (0.283698589 - t * 0.0588899814)));
  return t * (0.282087684 + t * (0.282353461 + t * (0.243261233 + t * (0.202068701 + t * rest))));
}

// e^(-rate x²), where the rate is a power of two, without the error that rounding x² would bring.
fn gaussian(x: f32, rate: f32) -> f32 {
  let high = high_part(x);
  return exp_of_sum(no_reassociation(-rate * high * high), no_reassociation(high - x) * (high + x) * rate);
}

fn tw_erfc(a: f32) -> f32 {
  let x = min(tw_abs(a), 11);
  let tail = erfcx_fit(x) * gaussian(x, 1);
  return propagate_nan(a, select(tail, 2 - tail, is_negative(a)));
}

// The standard normal distribution function.
fn tw_ndtr(a: f32) -> f32 {
  let x = min(tw_abs(a), 15);
  let tail = 0.5 * erfcx_fit(x * 0.707106781) * gaussian(x, 0.5);
  return propagate_nan(a, select(1 - tail, tail, is_negative(a)));
}

fn tw_erf(a: f32) -> f32 {
  let t = a * a;
  let series = 1.12837917 * a * (1 + t * (-1.0 / 3 + t * (0.1 + t * (-1.0 / 42 + t * (1.0 / 216 - t / 1320)))));
  return copysign(select(1 - tw_erfc(tw_abs(a)), series, less(tw_abs(a), 0.5)), a);
}
