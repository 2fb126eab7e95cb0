// The methods of cpp/backend/cpu/simd/gamma_functions.h and incomplete_gamma.h.

// What Stirling's formula leaves out of log(x!).
fn stirling_error(x: f32) -> f32 {
  let r = 1 / x;
  return r * horner(r * r, 1 / vec4f(12, -360, 1260, -1680), 1.0 / 1188);
}

// log(x) - digamma(x), for x from 3.
fn digamma_deficit(x: f32) -> f32 {
  let r = 1 / x;
  return r * (0.5 + r * horner(r * r, 1 / vec4f(12, -120, 252, -240), 1.0 / 132));
}

// sin(πr) / π, for |r| up to a half.
fn sin_pi_over_pi(r: f32) -> f32 { return r * horner(r * r, vec4(1, -1.6449333, 0.81171584, -0.19044311), 0.02471536); }

fn is_gamma_pole(a: f32) -> bool { return (is_negative(a) | !nonzero(a)) & same(tw_round(a), a); }

// lgamma(1 + x) for x from 0.
fn log_factorial(x: f32) -> f32 {
  let n = tw_round(x);
  let logarithm = tw_log(select(x, x * no_reassociation(x - 1), same(n, 3)));
  if (!less(n, 4)) { return (x + 0.5) * no_reassociation(logarithm - 1) + (1.41893853 + stirling_error(x)); }
  let t = no_reassociation(x - n);
  let near_one = t * horner(t, vec4(0.42278433, 0.32246703, -0.067351475, 0.020581366),
                            horner(t, vec4(-0.0074017686, 0.0028802208, -0.0010892103, 0.0005687252), -0.0004411509));
  return near_one + select(select(logarithm, 0, n == 1), -log1p_near_zero(x), n == 0);
}

fn tw_lgamma(a: f32) -> f32 {
  if (is_gamma_pole(a)) { return infinity(); }
  let value = log_factorial(select(no_reassociation(a - 1), tw_abs(a), less(a, 1)));
  if (!less(a, 1)) { return value; }
  let divisor = select(a, tw_abs(sin_pi_over_pi(no_reassociation(a - round(a)))), is_negative(a));
  return select(value, -value, is_negative(a)) - tw_log(divisor);
}

fn positive_digamma(x: f32) -> f32 {
  if (!less(x, 3)) { return tw_log(x) - digamma_deficit(x); }
  let t = no_reassociation(x - 1);
  let fit = horner(t, vec4(2.5007603, 2.0417547, 0.19123745, -0.026378354),
                   horner(t, vec4(0.0055683837, -0.0013941802, 0.0003986492, -0.00013695164), 4.1136096e-5 - t * 5.9220215e-6));
  return no_reassociation((no_reassociation(x - 1.46163213) - 1.24381499e-8) * fit / (x + 1)) / x;
}

fn tw_digamma(a: f32) -> f32 {
  // Not `is_negative`: a subnormal that the GPU takes for -0 must not reach the pole's NaN.
  let reflects = less(a, 0);
  let value = positive_digamma(select(a, 1 - a, reflects));
  if (!reflects) { return value; }
  if (is_gamma_pole(a)) { return nan(); }
  let r = no_reassociation(a - round(a));
  return value - 3.14159265 * sin_pi_over_pi(no_reassociation(0.5 - tw_abs(r))) / sin_pi_over_pi(r);
}

fn whole_power(base: f32, n: u32) -> f32 {
  var product = 1.0;
  var square = base;
  for (var bits = n; bits != 0; bits >>= 1) {
    if ((bits & 1) == 1) { product *= square; }
    square *= square;
  }
  return product;
}

// n! times the sum of (x + k)^-(n + 1) over every k from 0. `root` is the (n + 1)th root of n!.
fn hurwitz_sum(n: f32, root: f32, x: f32) -> f32 {
  let r = rough_quotient(1, x + 5);
  let rest = (n + 4) * (n + 5) * r * r * (1.0 / 30240 - (n + 6) * (n + 7) * r * r / 1209600);
  let tail = 1 / n + r * (0.5 + (n + 1) * r * (1.0 / 12 + (n + 2) * (n + 3) * r * r * (rest - 1.0 / 720)));
  var sum = tail * root * whole_power(root * r, u32(n));
  for (var k = 4.0; k >= 0; k -= 1) { sum += whole_power(root / (x + k), u32(n) + 1); }
  return sum;
}

fn tw_polygamma(n: f32, a: f32) -> f32 {
  let side = select(1.0, -1.0, (u32(n) & 1) == 0);
  if (is_gamma_pole(a)) { return side * infinity(); }
  let root = tw_exp(log_factorial(n) / (n + 1));
  let value = side * hurwitz_sum(n, root, select(a, no_reassociation(a - floor(a)), is_negative(a)));
  if (!is_negative(a)) { return propagate_nan(a, value); }
  return value + (hurwitz_sum(n, root, no_reassociation(ceil(a) - a)) - hurwitz_sum(n, root, 1 - a));
}

fn is_positive_and_finite(a: f32) -> bool { return to_bits(a) - 0x800000u < 0x7f000000u; }
fn takes_gamma_expansion(a: f32, x: f32) -> bool { return a >= 50 && tw_abs(x - a) < 0.3 * a; }

// A value, and the derivative of its logarithm with respect to a.
struct WithLogSlope { value: f32, log_slope: f32 }

// P(a, x) over x^a e^-x / a!.
fn gamma_series(a: f32, x: f32) -> WithLogSlope {
  var term = 1.0;
  var sum = 1.0;
  var harmonic = 0.0;
  var slope = 0.0;
  for (var k = 1.0; k < 64 && term > 1.5e-8 * sum; k += 1) {
    let r = rough_quotient(1, a + k);
    term *= x * r;
    harmonic += r;
    sum += term;
    slope -= term * harmonic;
  }
  return WithLogSlope(sum, slope / sum);
}

// Q(a, x) over x^a e^-x / Γ(a).
fn gamma_fraction(a: f32, x: f32) -> WithLogSlope {
  let excess = no_reassociation(x - a);
  var tail = 0.0;
  var slope = 0.0;
  for (var k = 24.0; k > 0; k -= 1) {
    let r = 1 / (excess + (2 * k + 1) + tail);
    tail = k * no_reassociation((a - k) * r);
    slope = (k + tail * (1 - slope)) * r;
  }
  let value = 1 / (excess + 1 + tail);
  return WithLogSlope(value, value * (1 - slope));
}

// Q(a, x) for a and x below 1. `log_power` is log(x^a / a!).
fn small_upper_gamma(a: f32, x: f32, log_power: f32) -> f32 {
  var sum = 0.0;
  for (var k = 11.0; k > 0; k -= 1) { sum = (sum + a / (a + k)) * x / -k; }
  let excess = tw_expm1(log_power);
  return -(no_reassociation(excess + 1) * sum + excess);
}

fn temme_series(a: f32, eta: f32) -> f32 {
  let first = horner(eta, 1 / vec4f(-3, 12, -67.5, 864), 1.0 / 2835 - eta * (139.0 / 777600));
  let second = horner(eta, vec4(-4.0 / 135, 1.0 / 288, 4.0 / 2835, -139.0 / 155520), 2.0 / 8505);
  return first + (second + (8.0 / 2835 - eta * (139.0 / 51840)) / a) / a;
}

fn incomplete_gamma(a: f32, x: f32, is_upper: bool) -> f32 {
  if (!is_positive_and_finite(a) || !is_positive_and_finite(x)) {
    if (is_negative(a) || is_negative(x) || !(less(a, x) || less(x, a))) { return nan(); }
    return f32(less(x, a) == is_upper);
  }
  let log_power = a * tw_log(x) - log_factorial(a);
  let u = rough_quotient(no_reassociation(x - a), a);
  let s = rough_quotient(u, 2 + u);
  let deficit = select(u - tw_log(rough_quotient(x, a)), u * s - 2 * atanh_tail(s), tw_abs(s) < 0.3);
  let correction = stirling_error(a);
  let root = sqrt(a) * 2.50662827;
  var value = tw_exp(select(log_power - x, -(a * deficit + correction), a >= 4)) / select(1, root, a >= 4);
  var has_upper = x >= a;
  if (takes_gamma_expansion(a, x)) {
    let side = select(-1.0, 1.0, has_upper);
    value *= 0.5 * erfcx_fit(min(tw_sqrt(a * deficit), 11)) * root * (1 + correction * (1 + 0.5 * correction)) +
             side * temme_series(a, side * tw_sqrt(2 * deficit));
  } else if (x >= max(a, 1)) {
    value *= a * gamma_fraction(a, x).value;
  } else if (is_upper && a < 1) {
    return small_upper_gamma(a, x, log_power);
  } else {
    value *= gamma_series(a, x).value;
    has_upper = false;
  }
  return select(1 - value, value, has_upper == is_upper);
}

fn tw_igamma(a: f32, x: f32) -> f32 { return incomplete_gamma(a, x, false); }
fn tw_igammac(a: f32, x: f32) -> f32 { return incomplete_gamma(a, x, true); }

fn tw_gamma_quantile_slope(a: f32, x: f32) -> f32 {
  if (!is_positive_and_finite(a) || !is_positive_and_finite(x)) {
    return select(nan(), 0, less(0, a) && less(tw_abs(x), 0x1p-126));
  }
  if (takes_gamma_expansion(a, x)) {
    let u = no_reassociation(x - a) / a;
    var sum = 0.0;
    var latest = vec2f();
    for (var n = 13; n > 1; n--) {
      let carried = dot(vec2f(vec2(n - 1, n + 1)), latest) / a;
      latest = vec2(select(-1.0, 1.0, (n & 1) == 0) / f32(n * (n - 1)) + carried, latest.x);
      sum = sum * u + latest.x;
    }
    return 1 + (digamma_deficit(a) + 2 * latest.y / a + u * sum);
  }
  let takes_series = x < max(a, 1);
  let log_slope = tw_log(x) - positive_digamma(a + f32(takes_series));
  if (takes_series) {
    let series = gamma_series(a, x);
    return -x / a * series.value * (log_slope + series.log_slope);
  }
  let fraction = gamma_fraction(a, x);
  return x * fraction.value * (log_slope + fraction.log_slope);
}
