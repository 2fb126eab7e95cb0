// The methods of cpp/backend/cpu/simd/bessel_functions.h.

// I(x) for x from 0: `near` up to 8, and then `far` times e^x / √x. A scaled one is multiplied by e^-x.
V bessel(V x, V near, V far, bool is_scaled) {
  // An unscaled result has overflowed by 100.
  V root = tw_exp(is_scaled ? -x : 0.5 * min(x, 100.0));
  V beyond = is_scaled ? far / tw_sqrt(x) : no_reassociation(far * inversesqrt(min(x, 100.0)) * root) * root;
  return propagate_nan(x, select(less(V(8), x), beyond, is_scaled ? near * root : near));
}

V bessel_i0(V a, bool is_scaled) {
  V t = a * a / 64.0;
  V near = horner(t, vec4(1.0, 16.000002, 63.999847, 113.78129),
                  horner(t, vec4(113.74228, 73.00551, 31.799833, 11.555734), 1.6538477 + t * 1.0257734));
  V far = horner(1.0 / tw_abs(a), vec4(0.3989423, 0.04986072, 0.0284899, 0.020455774), V(0.10784295));
  return bessel(tw_abs(a), near, far, is_scaled);
}

V bessel_i1(V a, bool is_scaled) {
  V t = a * a / 64.0;
  V near = horner(t, vec4(0.5, 3.9999945, 10.66694, 14.217958),
                  horner(t, vec4(11.407901, 5.9566555, 2.5407717, 0.401019), V(0.29289922)));
  V far = horner(1.0 / tw_abs(a), vec4(0.39894226, -0.14959441, -0.047287297, -0.030360997), V(-0.13313633));
  return copysign(bessel(tw_abs(a), tw_abs(a) * near, far, is_scaled), a);
}

V tw_i0(V a) { return bessel_i0(a, false); }
V tw_i1(V a) { return bessel_i1(a, false); }
V tw_i0e(V a) { return bessel_i0(a, true); }
V tw_i1e(V a) { return bessel_i1(a, true); }
