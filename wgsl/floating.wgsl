// Float arithmetic. WGSL leaves its own functions undefined at the edges of their domains, so each helper spells out
// those cases.

fn magnitude_bits(a: f32) -> u32 { return to_bits(a) & 0x7fffffffu; }
fn is_nan(a: f32) -> bool { return magnitude_bits(a) > 0x7f800000u; }
fn nonzero(a: f32) -> bool { return magnitude_bits(a) != 0; }
fn is_finite(a: f32) -> bool { return magnitude_bits(a) < 0x7f800000u; }
fn is_infinite(a: f32) -> bool { return magnitude_bits(a) == 0x7f800000u; }
// Below zero, so not -0 or NaN.
fn is_negative(a: f32) -> bool { return to_bits(a) - 0x80000001u < 0x7f800000u; }
fn copysign(magnitude: f32, a: f32) -> f32 { return from_bits(magnitude_bits(magnitude) | (to_bits(a) & 0x80000000u)); }
fn propagate_nan(a: f32, value: f32) -> f32 { return select(value, a, is_nan(a)); }
// For a normal number, the whole part of its logarithm to base 2.
fn exponent_of(a: f32) -> i32 { return i32(magnitude_bits(a) >> 23) - 127; }
fn power_of_two(n: i32) -> f32 { return bitcast<f32>((n + 127) << 23); }

// The compiler cannot know that `opaque_zero` is 0. It therefore cannot fold these two, which it would refuse as
// constants, or reassociate arithmetic across the others.
fn infinity() -> f32 { return from_bits(0x7f800000u ^ u32(args.opaque_zero)); }
fn nan() -> f32 { return from_bits(0x7fc00000u ^ u32(args.opaque_zero)); }
fn no_reassociation(a: f32) -> f32 { return from_bits(to_bits(a) ^ u32(args.opaque_zero)); }
fn no_reassociation4(a: vec4f) -> vec4f { return bitcast<vec4f>(bitcast<vec4i>(a) ^ vec4(args.opaque_zero)); }

// a times 2^n, in two factors so that neither overflows before the result does.
fn times_power_of_two(a: f32, n: i32) -> f32 {
  return no_reassociation(a * power_of_two(n >> 1)) * power_of_two(n - (n >> 1));
}

fn tw_isfinite(a: f32) -> f32 { return f32(is_finite(a)); }
fn tw_signbit(a: f32) -> f32 { return f32(to_bits(a) >> 31); }
fn tw_abs(a: f32) -> f32 { return from_bits(magnitude_bits(a)); }
fn tw_neg(a: f32) -> f32 { return from_bits(to_bits(a) ^ 0x80000000u); }
fn tw_sqrt(a: f32) -> f32 { return select(select(a, sqrt(a), is_finite(a) & nonzero(a)), nan(), is_negative(a)); }

// A GPU may multiply by the reciprocal, which is subnormal for a divisor above 2^126. Both operands then shrink first.
fn rough_quotient(a: f32, b: f32) -> f32 {
  let scale = select(1.0, 0.25, magnitude_bits(b) > 0x7e000000u);
  return no_reassociation(a * scale) / no_reassociation(b * scale);
}

fn mantissa_of(a: f32) -> u32 { return (to_bits(a) & 0x7fffffu) | 0x800000u; }

// A GPU's quotient may be two ULPs off, which turns a tie the wrong way when it is quantised. The remainder of the
// mantissas is small, so it is exact in wrapping arithmetic, and it says how many ULPs to move.
fn tw_div(a: f32, b: f32) -> f32 {
  let q = rough_quotient(a, b);
  let exponents = vec3(exponent_of(a), exponent_of(b), exponent_of(q));
  let remainder = (mantissa_of(a) << u32(23 + exponents.x - exponents.y - exponents.z)) - mantissa_of(q) * mantissa_of(b);
  let correction = f32(i32(remainder)) / f32(mantissa_of(b)) * power_of_two(exponents.z - 23);
  let is_ordinary = all(exponents > vec3(-127, -127, -80)) & all(exponents < vec3(128, 128, 127));
  return select(q, copysign(tw_abs(q) + no_reassociation(correction), q), is_ordinary);
}

// The built-ins may lose the sign of a zero.
fn tw_floor(a: f32) -> f32 { return select(a, copysign(floor(a), a), is_finite(a)); }
fn tw_ceil(a: f32) -> f32 { return select(a, copysign(ceil(a), a), is_finite(a)); }
fn tw_trunc(a: f32) -> f32 { return select(a, copysign(trunc(a), a), is_finite(a)); }
fn tw_round(a: f32) -> f32 { return select(a, copysign(round(a), a), is_finite(a)); }

// Long division of the mantissas, seven bits at a time, keeps the remainder exact.
fn tw_fmod(a: f32, b: f32) -> f32 {
  if (!is_finite(a) || !nonzero(b) || is_nan(b)) { return nan(); }
  let operands = vec2(magnitude_bits(a), magnitude_bits(b));
  if (operands.x < operands.y) { return a; }
  // A subnormal has the exponent of the smallest normal number, and no leading 1.
  let exponents = max(operands >> vec2(23u), vec2(1u));
  let mantissas = operands - ((exponents - 1) << vec2(23u));
  var rest = mantissas.x % mantissas.y;
  for (var bits = i32(exponents.x - exponents.y); bits > 0; bits -= 7) { rest = (rest << u32(min(bits, 7))) % mantissas.y; }
  // In the other order, the product could overflow.
  return copysign(no_reassociation(f32(rest) * 0x1p-23) * from_bits(exponents.y << 23), a);
}

// A GPU's quotient may be just short of a whole number, which truncation would turn into an error of one.
fn tw_trunc_div(a: f32, b: f32) -> f32 {
  let ratio = rough_quotient(a, b);
  if (!less(tw_abs(ratio), 0x1p22)) { return tw_trunc(ratio); }
  return copysign(round(rough_quotient(no_reassociation(a - tw_fmod(a, b)), b)), ratio);
}

// min(|a|, |b|) / max(|a|, |b|), or 0 at the origin.
fn ratio_of_magnitudes(a: f32, b: f32) -> f32 {
  let high = max(tw_abs(a), tw_abs(b));
  let low = min(tw_abs(a), tw_abs(b));
  return select(rough_quotient(low, high), f32(high > 0), low == high);
}

fn tw_hypot(a: f32, b: f32) -> f32 {
  if (is_infinite(a) || is_infinite(b)) { return infinity(); }
  let ratio = ratio_of_magnitudes(a, b);
  return select(nan(), max(tw_abs(a), tw_abs(b)) * sqrt(1 + ratio * ratio), ordered(a, b));
}

// e^(high + low), without rounding the sum, which must lie within ±170. It is computed as 2^n e^r, because the built-in
// loses accuracy in proportion to its argument.
fn exp_of_sum(high: f32, low: f32) -> f32 {
  let n = round((high + low) * 1.44269504);
  return times_power_of_two(exp(no_reassociation(high - n * 0.693359375) + (n * 2.12194440e-4 + low)), i32(n));
}

// For the terms of a softmax, whose arguments are at most 0 and already carry as much error as the built-in adds.
fn softmax_terms(a: vec4f) -> vec4f {
  return select(exp(max(a, vec4(-104))), a, (bitcast<vec4u>(a) & vec4(0x7fffffffu)) > vec4(0x7f800000u));
}

fn tw_exp(a: f32) -> f32 { return propagate_nan(a, exp_of_sum(clamp(a, -104, 89), 0)); }
