// The methods of cpp/backend/cpu/simd/bessel_functions.h.

// I(x) for x from 0: `near` up to 8, and then `far` times e^x / √x. A scaled one is multiplied by e^-x.
fn bessel(x: f32, near: f32, far: f32, is_scaled: bool) -> f32 {
  if (!less(8, x)) { return propagate_nan(x, select(near, near * tw_exp(-x), is_scaled)); }
  if (is_scaled) { return far / tw_sqrt(x); }
  // The result has overflowed by 100.
  let root = tw_exp(0.5 * min(x, 100));
  return no_reassociation(far * inverseSqrt(min(x, 100)) * root) * root;
}

fn bessel_i0(a: f32, is_scaled: bool) -> f32 {
  let t = a * a / 64;
  let near = horner(t, vec4(1, 16.000002, 63.999847, 113.78129),
                    horner(t, vec4(113.74228, 73.00551, 31.799833, 11.555734), 1.6538477 + t * 1.0257734));
  let far = horner(1 / tw_abs(a), vec4(0.3989423, 0.04986072, 0.0284899, 0.020455774), 0.10784295);
  return bessel(tw_abs(a), near, far, is_scaled);
}

fn bessel_i1(a: f32, is_scaled: bool) -> f32 {
  let t = a * a / 64;
  let near = horner(t, vec4(0.5, 3.9999945, 10.66694, 14.217958),
                    horner(t, vec4(11.407901, 5.9566555, 2.5407717, 0.401019), 0.29289922));
  let far = horner(1 / tw_abs(a), vec4(0.39894226, -0.14959441, -0.047287297, -0.030360997), -0.13313633);
  return copysign(bessel(tw_abs(a), tw_abs(a) * near, far, is_scaled), a);
}

fn tw_i0(a: f32) -> f32 { return bessel_i0(a, false); }
fn tw_i1(a: f32) -> f32 { return bessel_i1(a, false); }
fn tw_i0e(a: f32) -> f32 { return bessel_i0(a, true); }
fn tw_i1e(a: f32) -> f32 { return bessel_i1(a, true); }
