// Every elementwise op, defined once for every device:
//
//   TW_ELEMENTWISE(name, operand count, typing, Highway expression, shader expression)
//
// The operands are the vectors `a`, `b` and `c`, all of the compute type. True is 1 and false is 0. `Typing`, in op.h,
// says which dtypes an op takes and gives.
//
// In the Highway column, `d` is the operands' tag, and the helpers are in backend/cpu/simd.
// In the shader column, `V` is their type, and the helpers are in glsl/ and in wgsl/. That column
// keeps to what GLSL and WGSL spell alike: arithmetic, `V(number)`, `max` and the `tw_` helpers.

// clang-format off
TW_ELEMENTWISE(abs,         1, Numeric,    tw_abs(d, a),                      "tw_abs(a)")
TW_ELEMENTWISE(neg,         1, Numeric,    tw_neg(d, a),                      "tw_neg(a)")
TW_ELEMENTWISE(sign,        1, Any,        from_mask(d, a > zero(d)) - from_mask(d, a < zero(d)), "tw_lt(V(0), a) - tw_lt(a, V(0))")
TW_ELEMENTWISE(relu,        1, Numeric,    at_least(a, zero(d)),              "tw_relu(a)")
TW_ELEMENTWISE(reciprocal,  1, ToFloating, splat(d, 1) / a,                   "1.0 / a")
TW_ELEMENTWISE(sqrt,        1, ToFloating, hn::Sqrt(a),                       "tw_sqrt(a)")
TW_ELEMENTWISE(rsqrt,       1, ToFloating, splat(d, 1) / hn::Sqrt(a),         "1.0 / tw_sqrt(a)")
TW_ELEMENTWISE(exp,         1, ToFloating, tw_exp(d, a),                      "tw_exp(a)")
TW_ELEMENTWISE(log,         1, ToFloating, tw_log(d, a),                      "tw_log(a)")
TW_ELEMENTWISE(sin,         1, ToFloating, tw_sin(d, a),                      "tw_sin(a)")
TW_ELEMENTWISE(cos,         1, ToFloating, tw_cos(d, a),                      "tw_cos(a)")
TW_ELEMENTWISE(tanh,        1, ToFloating, tw_tanh(d, a),                     "tw_tanh(a)")
TW_ELEMENTWISE(sigmoid,     1, ToFloating, tw_sigmoid(d, a),                  "tw_sigmoid(a)")
TW_ELEMENTWISE(floor,       1, Numeric,    tw_floor(d, a),                    "tw_floor(a)")
TW_ELEMENTWISE(ceil,        1, Numeric,    tw_ceil(d, a),                     "tw_ceil(a)")
TW_ELEMENTWISE(trunc,       1, Numeric,    tw_trunc(d, a),                    "tw_trunc(a)")
TW_ELEMENTWISE(round,       1, Numeric,    tw_round(d, a),                    "tw_round(a)")
TW_ELEMENTWISE(exp2,        1, ToFloating, tw_exp2(d, a),                     "tw_exp2(a)")
TW_ELEMENTWISE(expm1,       1, ToFloating, tw_expm1(d, a),                    "tw_expm1(a)")
TW_ELEMENTWISE(log1p,       1, ToFloating, tw_log1p(d, a),                    "tw_log1p(a)")
TW_ELEMENTWISE(log2,        1, ToFloating, tw_log2(d, a),                     "tw_log2(a)")
TW_ELEMENTWISE(log10,       1, ToFloating, tw_log10(d, a),                    "tw_log10(a)")
TW_ELEMENTWISE(log_odds,    1, ToFloating, tw_logit(d, a),                    "tw_logit(a)")
TW_ELEMENTWISE(tan,         1, ToFloating, tw_sin(d, a) / tw_cos(d, a),       "tw_sin(a) / tw_cos(a)")
TW_ELEMENTWISE(asin,        1, ToFloating, tw_asin(d, a),                     "tw_asin(a)")
TW_ELEMENTWISE(acos,        1, ToFloating, tw_acos(d, a),                     "tw_acos(a)")
TW_ELEMENTWISE(atan,        1, ToFloating, tw_atan(d, a),                     "tw_atan2(a, V(1))")
TW_ELEMENTWISE(sinh,        1, ToFloating, tw_sinh(d, a),                     "tw_sinh(a)")
TW_ELEMENTWISE(cosh,        1, ToFloating, tw_cosh(d, a),                     "tw_cosh(a)")
TW_ELEMENTWISE(asinh,       1, ToFloating, tw_asinh(d, a),                    "tw_asinh(a)")
TW_ELEMENTWISE(acosh,       1, ToFloating, tw_acosh(d, a),                    "tw_acosh(a)")
TW_ELEMENTWISE(atanh,       1, ToFloating, tw_atanh(d, a),                    "tw_atanh(a)")
TW_ELEMENTWISE(erf,         1, ToFloating, tw_erf(d, a),                      "tw_erf(a)")
TW_ELEMENTWISE(erfc,        1, ToFloating, tw_erfc(d, a),                     "tw_erfc(a)")
TW_ELEMENTWISE(ndtr,        1, ToFloating, tw_ndtr(d, a),                     "tw_ndtr(a)")
TW_ELEMENTWISE(isfinite,    1, Predicate,  from_mask(d, a - a == zero(d)),    "tw_isfinite(a)")
TW_ELEMENTWISE(isinf,       1, Predicate,  from_mask(d, hn::And(a == a, a - a != zero(d))), "V(1) - tw_isfinite(a) - tw_isnan(a)")
TW_ELEMENTWISE(isnan,       1, Predicate,  from_mask(d, a != a),              "tw_isnan(a)")
TW_ELEMENTWISE(signbit,     1, Predicate,  from_mask(d, tw_signbit(d, a)),    "tw_signbit(a)")
TW_ELEMENTWISE(logical_not, 1, Predicate,  from_mask(d, a == zero(d)),        "V(1) - tw_bool(a)")

TW_ELEMENTWISE(add,         2, Any,        a + b,                             "a + b")
TW_ELEMENTWISE(sub,         2, Numeric,    a - b,                             "a - b")
TW_ELEMENTWISE(mul,         2, Any,        a * b,                             "a * b")
TW_ELEMENTWISE(div,         2, ToFloating, a / b,                             "tw_div(a, b)")
TW_ELEMENTWISE(pow,         2, Numeric,    tw_pow(d, a, b),                   "tw_pow(a, b)")
TW_ELEMENTWISE(maximum,     2, Any,        tw_maximum(d, a, b),               "tw_maximum(a, b)")
TW_ELEMENTWISE(minimum,     2, Any,        tw_minimum(d, a, b),               "tw_minimum(a, b)")
TW_ELEMENTWISE(eq,          2, Predicate,  from_mask(d, a == b),              "tw_eq(a, b)")
TW_ELEMENTWISE(ne,          2, Predicate,  from_mask(d, a != b),              "V(1) - tw_eq(a, b)")
TW_ELEMENTWISE(lt,          2, Predicate,  from_mask(d, a < b),               "tw_lt(a, b)")
TW_ELEMENTWISE(le,          2, Predicate,  from_mask(d, a <= b),              "tw_le(a, b)")
TW_ELEMENTWISE(gt,          2, Predicate,  from_mask(d, a > b),               "tw_lt(b, a)")
TW_ELEMENTWISE(ge,          2, Predicate,  from_mask(d, a >= b),              "tw_le(b, a)")
TW_ELEMENTWISE(logical_and, 2, Predicate,  from_mask(d, hn::And(a != zero(d), b != zero(d))), "tw_bool(a) * tw_bool(b)")
TW_ELEMENTWISE(logical_or,  2, Predicate,  from_mask(d, hn::Or(a != zero(d), b != zero(d))), "max(tw_bool(a), tw_bool(b))")
TW_ELEMENTWISE(logical_xor, 2, Predicate,  from_mask(d, hn::Xor(a != zero(d), b != zero(d))), "tw_bool(tw_bool(a) - tw_bool(b))")
TW_ELEMENTWISE(quotient,    2, Numeric,    tw_trunc_div(d, a, b),             "tw_trunc_div(a, b)")
TW_ELEMENTWISE(fmod,        2, Numeric,    tw_fmod(d, a, b),                  "tw_fmod(a, b)")
TW_ELEMENTWISE(atan2,       2, ToFloating, tw_atan2(d, a, b),                 "tw_atan2(a, b)")
TW_ELEMENTWISE(hypot,       2, ToFloating, tw_hypot(d, a, b),                 "tw_hypot(a, b)")
TW_ELEMENTWISE(bitwise_and, 2, Bitwise,    a & b,                             "a & b")
TW_ELEMENTWISE(bitwise_or,  2, Bitwise,    a | b,                             "a | b")
TW_ELEMENTWISE(bitwise_xor, 2, Bitwise,    a ^ b,                             "a ^ b")
TW_ELEMENTWISE(bitwise_left_shift, 2, Bitwise,    tw_shift_left(d, a, b),            "tw_shift_left(a, b)")
TW_ELEMENTWISE(bitwise_right_shift, 2, Bitwise,    tw_shift_right(d, a, b),           "tw_shift_right(a, b)")

TW_ELEMENTWISE(where,       3, Any,        select(a != zero(d), b, c),        "tw_where(a, b, c)")
TW_ELEMENTWISE(clip,        3, Any,        clip(a, b, c),                     "tw_clip(a, b, c)")
// `clip` passes the gradient on at the bounds themselves, as `clamp` does. This one does not, as `hardtanh` does not.
TW_ELEMENTWISE(bounded,     3, Any,        clip(a, b, c),                     "tw_clip(a, b, c)")

// The higher functions. They come last, from `lgamma`, and only a shader that has one includes their helpers.
TW_ELEMENTWISE(lgamma,      1, ToFloating, tw_lgamma(d, a),                   "tw_lgamma(a)")
TW_ELEMENTWISE(digamma,     1, ToFloating, tw_digamma(d, a),                  "tw_digamma(a)")
TW_ELEMENTWISE(erfcx,       1, ToFloating, tw_erfcx(d, a),                    "tw_erfcx(a)")
TW_ELEMENTWISE(erfinv,      1, ToFloating, tw_erfinv(d, a),                   "tw_erfinv(a)")
TW_ELEMENTWISE(ndtri,       1, ToFloating, tw_ndtri(d, a),                    "tw_ndtri(a)")
TW_ELEMENTWISE(i0,          1, ToFloating, tw_i0(d, a),                       "tw_i0(a)")
TW_ELEMENTWISE(i0e,         1, ToFloating, tw_i0e(d, a),                      "tw_i0e(a)")
TW_ELEMENTWISE(i1,          1, ToFloating, tw_i1(d, a),                       "tw_i1(a)")
TW_ELEMENTWISE(i1e,         1, ToFloating, tw_i1e(d, a),                      "tw_i1e(a)")
TW_ELEMENTWISE(igamma,      2, ToFloating, incomplete_gamma(d, a, b, false),  "tw_igamma(a, b)")
TW_ELEMENTWISE(igammac,     2, ToFloating, incomplete_gamma(d, a, b, true),   "tw_igammac(a, b)")
// The `a`th derivative of digamma at `b`, where `a` is a whole number from 1, and the same for every element.
TW_ELEMENTWISE(digamma_derivative, 2, ToFloating, tw_polygamma(d, a, b),      "tw_polygamma(a, b)")
// How `b` must change with `a` for igamma(a, b) to stay the same.
TW_ELEMENTWISE(gamma_quantile_slope, 2, ToFloating, tw_gamma_quantile_slope(d, a, b), "tw_gamma_quantile_slope(a, b)")
// clang-format on

#undef TW_ELEMENTWISE
