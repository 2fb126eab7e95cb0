// The methods of cpp/backend/cpu/simd/gaussian_functions.h.

// c.x + t (c.y + t (c.z + t (c.w + t rest))).
fn horner(t: f32, c: vec4f, rest: f32) -> f32 { return c.x + t * (c.y + t * (c.z + t * (c.w + t * rest))); }

fn tw_erfcx(a: f32) -> f32 {
  let x = tw_abs(a);
  let r = rough_quotient(1, x);
  let value = select(0.564189584 * r * horner(r * r, vec4(1, -0.5, 0.75, -1.875), 6.5625), erfcx_fit(x), less(x, 8));
  return propagate_nan(a, select(value, 2 * gaussian(min(x, 10), -1) - value, is_negative(a)));
}

// erfinv(y) / y, from 1 - y².
fn erfinv_ratio(one_minus_square: f32) -> f32 {
  let w = tw_neg(tw_log(one_minus_square));
  if (!is_finite(w)) { return w; }
  if (w < 4) {
    let t = no_reassociation(w - 2);
    return horner(t, vec4(1.3772153, 0.24976808, -0.0019685137, -0.0016922685),
                  horner(t, vec4(0.00021633765, 7.767494e-6, -5.014042e-6, 2.3108788e-7), 8.32929e-8));
  }
  if (w < 16) {
    let t = no_reassociation(sqrt(w) - 3);
    return horner(t, vec4(2.8329768, 1.0016749, 0.009445455, -0.007636146),
                  horner(t, vec4(0.005682756, -0.0036008018, 0.0014997195, -5.7488844e-5), t * 0.000121869496 - 0.00032334923));
  }
  let t = inverseSqrt(w);
  return sqrt(w) * horner(t, vec4(1.0004257, -0.03230224, -1.1369313, 3.9953668), -8.865591 + t * (13.578768 + t * -9.842264));
}

fn tw_erfinv(a: f32) -> f32 { return a * erfinv_ratio(no_reassociation(1 - a) * no_reassociation(1 + a)); }

fn tw_ndtri(a: f32) -> f32 {
  return no_reassociation(2 * a - 1) * 1.41421356 * erfinv_ratio(4 * a * no_reassociation(1 - a));
}
