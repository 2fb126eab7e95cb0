// Integer arithmetic, where V is i32 or u32.

fn is_nan(a: V) -> bool { return false; }
fn nonzero(a: V) -> bool { return a != 0; }

fn tw_neg(a: V) -> V { return V(0) - a; }
fn tw_abs(a: V) -> V { return abs(a); }
fn tw_isfinite(a: V) -> V { return 1; }
fn tw_signbit(a: V) -> V { return V(a < 0); }
fn tw_floor(a: V) -> V { return a; }
fn tw_ceil(a: V) -> V { return a; }
fn tw_trunc(a: V) -> V { return a; }
fn tw_round(a: V) -> V { return a; }

// By squaring, wrapping on overflow. A negative exponent truncates towards zero.
fn tw_pow(a: V, b: V) -> V {
  var product = V(1);
  var square = a;
  for (var bits = u32(abs(b)); bits != 0; bits >>= 1) {
    if ((bits & 1) == 1) { product *= square; }
    square *= square;
  }
  return select(product, V(0), b < 0 && abs(a) != 1);
}

// Dividing by zero gives zero.
fn tw_trunc_div(a: V, b: V) -> V { return select(V(0), a / b, b != 0); }
fn tw_fmod(a: V, b: V) -> V { return a - tw_trunc_div(a, b) * b; }

// A negative shift, like one past the width, shifts everything out.
fn tw_shift_left(a: V, b: V) -> V { return select(V(0), a << u32(b), u32(b) < 32); }
fn tw_shift_right(a: V, b: V) -> V { return select(tw_neg(V(a < 0)), a >> u32(b), u32(b) < 32); }
