// The methods of cpp/backend/cpu/simd/gaussian_functions.h. This follows special_functions.glsl, and the Bessel and
// gamma functions follow this.

// c.x + t (c.y + t (c.z + t (c.w + t rest))).
V horner(V t, vec4 c, V rest) { return c.x + t * (c.y + t * (c.z + t * (c.w + t * rest))); }

V tw_erfcx(V a) {
  V x = tw_abs(a);
  V r = tw_div(V(1), x);
  V asymptotic = 0.564189584 * r * horner(r * r, vec4(1.0, -0.5, 0.75, -1.875), V(6.5625));
  V value = select(less(x, V(8)), erfcx_fit(x), asymptotic);
  return propagate_nan(a, select(is_negative(a), 2.0 * gaussian(min(x, 10.0), -1.0) - value, value));
}

// erfinv(y) / y, from 1 - y².
V erfinv_ratio(V one_minus_square) {
  V w = tw_neg(tw_log(one_minus_square));
  V t = no_reassociation(w - 2.0);
  V centre = horner(t, vec4(1.3772153, 0.24976808, -0.0019685137, -0.0016922685),
                    horner(t, vec4(0.00021633765, 7.767494e-6, -5.014042e-6, 2.3108788e-7), V(8.32929e-8)));
  V root = tw_sqrt(w);
  t = no_reassociation(root - 3.0);
  V tail = horner(t, vec4(2.8329768, 1.0016749, 0.009445455, -0.007636146),
                  horner(t, vec4(0.005682756, -0.0036008018, 0.0014997195, -5.7488844e-5), t * 0.000121869496 - 0.00032334923));
  t = 1.0 / root;
  V far_tail = root * horner(t, vec4(1.0004257, -0.03230224, -1.1369313, 3.9953668), -8.865591 + t * (13.578768 + t * -9.842264));
  return select(is_finite(w), select(less(w, V(4)), centre, select(less(w, V(16)), tail, far_tail)), w);
}

V tw_erfinv(V a) { return a * erfinv_ratio(no_reassociation(1.0 - a) * no_reassociation(1.0 + a)); }

V tw_ndtri(V a) {
  return no_reassociation(2.0 * a - 1.0) * 1.41421356 * erfinv_ratio(4.0 * a * no_reassociation(1.0 - a));
}
