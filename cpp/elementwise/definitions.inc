// Every elementwise op, defined once for both devices:
//
//   TW_ELEMENTWISE(name, operand count, typing, Highway expression, GLSL expression)
//
// The operands are the vectors `a`, `b` and `c`, all of the compute type. In Highway `d` is their tag, and helpers
// come from vector_math.h. In GLSL `V` is their type, and helpers come from glsl/math.glsl. Truth is 1 or 0.
// `Typing`, in op.h, says which dtypes an op takes and gives.

// clang-format off
TW_ELEMENTWISE(abs,         1, Numeric,    absolute(d, a),                          "absolute(a)")
TW_ELEMENTWISE(neg,         1, Numeric,    negate(d, a),                            "-a")
TW_ELEMENTWISE(sign,        1, Any,        truth(d, a > zero(d)) - truth(d, a < zero(d)), "V(less(V(0), a)) - V(less(a, V(0)))")
TW_ELEMENTWISE(relu,        1, Numeric,    select(a < zero(d), zero(d), a),         "select(less(a, V(0)), V(0), a)")
TW_ELEMENTWISE(reciprocal,  1, ToFloating, splat(d, 1) / a,                         "1.0 / a")
TW_ELEMENTWISE(sqrt,        1, ToFloating, hn::Sqrt(a),                             "square_root(a)")
TW_ELEMENTWISE(rsqrt,       1, ToFloating, splat(d, 1) / hn::Sqrt(a),               "1.0 / square_root(a)")
TW_ELEMENTWISE(exp,         1, ToFloating, exponential(d, a),                       "exponential(a)")
TW_ELEMENTWISE(log,         1, ToFloating, logarithm(d, a),                         "logarithm(a)")
TW_ELEMENTWISE(sin,         1, ToFloating, sine(d, a),                              "sine(a)")
TW_ELEMENTWISE(cos,         1, ToFloating, cosine(d, a),                            "cosine(a)")
TW_ELEMENTWISE(tanh,        1, ToFloating, hyperbolic_tangent(d, a),                "hyperbolic_tangent(a)")
TW_ELEMENTWISE(sigmoid,     1, ToFloating, logistic(d, a),                          "logistic(a)")
TW_ELEMENTWISE(isnan,       1, Predicate,  truth(d, a != a),                        "V(is_nan(a))")
TW_ELEMENTWISE(logical_not, 1, Predicate,  truth(d, a == zero(d)),                  "V(same(a, V(0)))")

TW_ELEMENTWISE(add,         2, Any,        a + b,                                   "a + b")
TW_ELEMENTWISE(sub,         2, Numeric,    a - b,                                   "a - b")
TW_ELEMENTWISE(mul,         2, Any,        a * b,                                   "a * b")
TW_ELEMENTWISE(div,         2, ToFloating, a / b,                                   "a / b")
TW_ELEMENTWISE(pow,         2, Numeric,    power(d, a, b),                          "power(a, b)")
TW_ELEMENTWISE(maximum,     2, Any,        larger(d, a, b),                         "larger(a, b)")
TW_ELEMENTWISE(minimum,     2, Any,        smaller(d, a, b),                        "smaller(a, b)")
TW_ELEMENTWISE(eq,          2, Predicate,  truth(d, a == b),                        "V(same(a, b))")
TW_ELEMENTWISE(ne,          2, Predicate,  truth(d, a != b),                        "V(not(same(a, b)))")
TW_ELEMENTWISE(lt,          2, Predicate,  truth(d, a < b),                         "V(less(a, b))")
TW_ELEMENTWISE(le,          2, Predicate,  truth(d, a <= b),                        "V(at_most(a, b))")
TW_ELEMENTWISE(gt,          2, Predicate,  truth(d, a > b),                         "V(less(b, a))")
TW_ELEMENTWISE(ge,          2, Predicate,  truth(d, a >= b),                        "V(at_most(b, a))")
TW_ELEMENTWISE(logical_and, 2, Predicate,  truth(d, hn::And(a != zero(d), b != zero(d))), "V(both(nonzero(a), nonzero(b)))")
TW_ELEMENTWISE(logical_or,  2, Predicate,  truth(d, hn::Or(a != zero(d), b != zero(d))),  "V(either(nonzero(a), nonzero(b)))")

TW_ELEMENTWISE(where,       3, Any,        select(a != zero(d), b, c),              "select(nonzero(a), b, c)")
// clang-format on

#undef TW_ELEMENTWISE
