// Complex numbers as real pairs, read from `source` and written, times `args.scale`, to `out`.
fn source_pair(i: i32) -> vec2f { return vec2(source(2 * i), source(2 * i + 1)); }

fn set_out_pair(i: i32, value: vec2f) {
  set_out(2 * i, value.x * args.scale);
  set_out(2 * i + 1, value.y * args.scale);
}

fn times(a: vec2f, b: vec2f) -> vec2f { return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
fn times_i(a: vec2f) -> vec2f { return vec2(-a.y, a.x); }

// An entry of `factors`. `args.sign` is -1 for an inverse transform, which conjugates every table.
fn factor(i: i32) -> vec2f { return vec2(factors(2 * i), factors(2 * i + 1) * args.sign); }
