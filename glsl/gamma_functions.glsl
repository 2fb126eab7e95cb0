// The methods of cpp/backend/cpu/simd/gamma_functions.h and incomplete_gamma.h.

// What Stirling's formula leaves out of log(x!).
V stirling_error(V x) {
  V r = 1.0 / x;
  return r * horner(r * r, vec4(1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0), V(1.0 / 1188.0));
}

// log(x) - digamma(x), for x from 3.
V digamma_deficit(V x) {
  V r = 1.0 / x;
  return r * (0.5 + r * horner(r * r, vec4(1.0 / 12.0, -1.0 / 120.0, 1.0 / 252.0, -1.0 / 240.0), V(1.0 / 132.0)));
}

// sin(πr) / π, for |r| up to a half.
V sin_pi_over_pi(V r) { return r * horner(r * r, vec4(1.0, -1.6449333, 0.81171584, -0.19044311), V(0.02471536)); }

bvec4 is_gamma_pole(V a) { return both(either(is_negative(a), not(nonzero(a))), same(tw_round(a), a)); }

// lgamma(1 + x) for x from 0.
V log_factorial(V x) {
  V n = tw_round(x);
  V t = no_reassociation(x - n);
  V near_one = t * horner(t, vec4(0.42278433, 0.32246703, -0.067351475, 0.020581366),
                          horner(t, vec4(-0.0074017686, 0.0028802208, -0.0010892103, 0.0005687252), V(-0.0004411509)));
  V logarithm = tw_log(select(same(n, V(3)), x * no_reassociation(x - 1.0), x));
  V shift = select(same(n, V(0)), -log1p_near_zero(x), select(same(n, V(1)), V(0), logarithm));
  V stirling = (x + 0.5) * no_reassociation(logarithm - 1.0) + (1.41893853 + stirling_error(x));
  return select(less(n, V(4)), near_one + shift, stirling);
}

V tw_lgamma(V a) {
  V value = log_factorial(select(less(a, V(1)), tw_abs(a), no_reassociation(a - 1.0)));
  V divisor = select(is_negative(a), tw_abs(sin_pi_over_pi(no_reassociation(a - tw_round(a)))), min(a, 1.0));
  V quotient = select(is_negative(a), -value, value) - tw_log(divisor);
  return propagate_nan(a, select(is_gamma_pole(a), INFINITY, quotient));
}

V positive_digamma(V x) {
  V t = no_reassociation(x - 1.0);
  V fit = horner(t, vec4(2.5007603, 2.0417547, 0.19123745, -0.026378354),
                 horner(t, vec4(0.0055683837, -0.0013941802, 0.0003986492, -0.00013695164), 4.1136096e-5 - t * 5.9220215e-6));
  V near = no_reassociation((no_reassociation(x - 1.46163213) - 1.24381499e-8) * fit / (x + 1.0)) / x;
  return select(less(x, V(3)), near, tw_log(x) - digamma_deficit(x));
}

V tw_digamma(V a) {
  // Not `is_negative`: a subnormal that the GPU takes for -0 must not reach the pole's NaN.
  bvec4 reflects = less(a, V(0));
  V value = positive_digamma(select(reflects, 1.0 - a, a));
  V r = no_reassociation(a - tw_round(a));
  V reflected = value - 3.14159265 * sin_pi_over_pi(no_reassociation(0.5 - tw_abs(r))) / sin_pi_over_pi(r);
  return select(reflects, select(is_gamma_pole(a), NAN, reflected), value);
}

V whole_power(V base, int n) {
  V product = V(1);
  for (int bits = n; bits != 0; bits >>= 1, base *= base) product = (bits & 1) == 0 ? product : product * base;
  return product;
}

// n! times the sum of (x + k)^-(n + 1) over every k from 0. `root` is the (n + 1)th root of n!.
V hurwitz_sum(float n, V root, V x) {
  V r = tw_div(V(1), x + 5.0);
  V tail = (n + 4.0) * (n + 5.0) * r * r * (1.0 / 30240.0 - (n + 6.0) * (n + 7.0) * r * r / 1209600.0);
  tail = 1.0 / n + r * (0.5 + (n + 1.0) * r * (1.0 / 12.0 + (n + 2.0) * (n + 3.0) * r * r * (tail - 1.0 / 720.0)));
  V sum = tail * root * whole_power(root * r, int(n));
  for (int k = 4; k >= 0; --k) sum += whole_power(root / (x + float(k)), int(n) + 1);
  return sum;
}

V tw_polygamma(V order, V a) {
  V root = tw_exp(log_factorial(order) / (order + 1.0));
  float side = (int(order.x) & 1) == 0 ? -1.0 : 1.0;
  V value = side * hurwitz_sum(order.x, root, select(is_negative(a), no_reassociation(a - tw_floor(a)), tw_abs(a)));
  if (any(is_negative(a))) {
    V below = hurwitz_sum(order.x, root, no_reassociation(tw_ceil(a) - a)) - hurwitz_sum(order.x, root, 1.0 - a);
    value = select(is_negative(a), value + below, value);
  }
  return propagate_nan(a, select(is_gamma_pole(a), side * INFINITY, value));
}

bvec4 is_positive_and_finite(V a) { return lessThan(to_bits(a) - 0x800000u, uvec4(0x7f000000u)); }
bvec4 takes_gamma_expansion(V a, V x) { return both(at_most(V(50), a), less(tw_abs(x - a), 0.3 * a)); }

// P(a, x) over x^a e^-x / a!, for the `lanes` that need it, and the derivative of its logarithm with respect to a.
V gamma_series(V a, V x, bvec4 lanes, out V log_slope) {
  V term = V(lanes);
  V sum = V(1);
  V harmonic = V(0);
  V slope = V(0);
  for (int k = 1; k < 64 && any(nonzero(term)); ++k) {
    V r = tw_div(V(1), a + float(k));
    term = select(less(1.5e-8 * sum, term), term * x * r, V(0));
    harmonic += r;
    sum += term;
    slope -= term * harmonic;
  }
  log_slope = slope / sum;
  return sum;
}

// Q(a, x) over x^a e^-x / Γ(a), and the derivative of its logarithm with respect to a.
V gamma_fraction(V a, V x, out V log_slope) {
  V excess = no_reassociation(x - a);
  V tail = V(0);
  V slope = V(0);
  for (int k = 24; k > 0; --k) {
    V r = 1.0 / (excess + float(2 * k + 1) + tail);
    tail = float(k) * no_reassociation((a - float(k)) * r);
    slope = (float(k) + tail * (1.0 - slope)) * r;
  }
  V value = 1.0 / (excess + 1.0 + tail);
  log_slope = value * (1.0 - slope);
  return value;
}

// Q(a, x) for a and x below 1. `log_power` is log(x^a / a!).
V small_upper_gamma(V a, V x, V log_power) {
  V sum = V(0);
  for (int k = 11; k > 0; --k) sum = (sum + a / (a + float(k))) * x / float(-k);
  V excess = tw_expm1(log_power);
  return -(no_reassociation(excess + 1.0) * sum + excess);
}

V temme_series(V a, V eta) {
  V r = 1.0 / a;
  V first = horner(eta, vec4(-1.0 / 3.0, 1.0 / 12.0, -2.0 / 135.0, 1.0 / 864.0), 1.0 / 2835.0 - eta * (139.0 / 777600.0));
  V second = horner(eta, vec4(-4.0 / 135.0, 1.0 / 288.0, 4.0 / 2835.0, -139.0 / 155520.0), V(2.0 / 8505.0));
  return first + r * (second + r * (8.0 / 2835.0 - eta * (139.0 / 51840.0)));
}

V incomplete_gamma(V a, V x, bool is_upper) {
  bvec4 is_ordinary = both(is_positive_and_finite(a), is_positive_and_finite(x));
  bvec4 takes_expansion = takes_gamma_expansion(a, x);
  bvec4 takes_series = both(both(is_ordinary, not(takes_expansion)), less(x, max(a, 1.0)));
  bvec4 has_upper = both(not(takes_series), at_most(a, x));
  V log_power = a * tw_log(x) - log_factorial(a);
  V u = tw_div(no_reassociation(x - a), a);
  V s = tw_div(u, 2.0 + u);
  V deficit = select(less(tw_abs(s), V(0.3)), u * s - 2.0 * atanh_tail(s), u - tw_log(tw_div(x, a)));
  V correction = stirling_error(a);
  V root = sqrt(a) * 2.50662827;
  bvec4 is_large = at_most(V(4), a);
  V poisson_term = tw_exp(select(is_large, -(a * deficit + correction), log_power - x)) / select(is_large, root, V(1));

  V side = select(has_upper, V(1), V(-1));
  V expansion = 0.5 * erfcx_fit(min(tw_sqrt(a * deficit), 11.0)) * root * (1.0 + correction * (1.0 + 0.5 * correction)) +
                side * temme_series(a, side * tw_sqrt(2.0 * deficit));
  V unused;
  V factor = select(takes_series, gamma_series(a, x, takes_series, unused), a * gamma_fraction(a, x, unused));
  V value = poisson_term * select(takes_expansion, expansion, factor);
  if (is_upper) {
    bvec4 is_small = both(takes_series, less(a, V(1)));
    value = select(is_small, small_upper_gamma(a, x, log_power), value);
    has_upper = either(has_upper, is_small);
  }
  // At the edges of the domain one of the two is 0.
  bvec4 is_undefined = either(either(is_negative(a), is_negative(x)), not(either(less(a, x), less(x, a))));
  value = select(is_ordinary, value, select(is_undefined, NAN, V(0)));
  return select(equal(has_upper, bvec4(is_upper)), value, 1.0 - value);
}

V tw_igamma(V a, V x) { return incomplete_gamma(a, x, false); }
V tw_igammac(V a, V x) { return incomplete_gamma(a, x, true); }

V tw_gamma_quantile_slope(V a, V x) {
  bvec4 is_ordinary = both(is_positive_and_finite(a), is_positive_and_finite(x));
  bvec4 takes_expansion = takes_gamma_expansion(a, x);
  bvec4 takes_series = both(both(is_ordinary, not(takes_expansion)), less(x, max(a, 1.0)));
  V log_slope = tw_log(x) - positive_digamma(select(takes_series, a + 1.0, a));
  V series_slope;
  V series = gamma_series(a, x, takes_series, series_slope);
  V fraction_slope;
  V fraction = gamma_fraction(a, x, fraction_slope);
  V value = select(takes_series, -x / a * series * (log_slope + series_slope), x * fraction * (log_slope + fraction_slope));

  V u = no_reassociation(x - a) / a;
  V sum = V(0);
  V current = V(0);
  V later = V(0);
  for (int n = 13; n > 1; --n) {
    V next = ((n & 1) == 0 ? 1.0 : -1.0) / float(n * (n - 1)) + (float(n + 1) * later + float(n - 1) * current) / a;
    later = current;
    current = next;
    sum = sum * u + current;
  }
  value = select(takes_expansion, 1.0 + (digamma_deficit(a) + 2.0 * later / a + u * sum), value);
  return select(is_ordinary, value, select(both(less(V(0), a), less(tw_abs(x), V(1.17549435e-38))), V(0), NAN));
}
