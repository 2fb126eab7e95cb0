// The helpers of cpp/elementwise/definitions.inc that are the same for floats and integers.

fn tw_bool(a: V) -> V { return V(nonzero(a)); }
fn tw_isnan(a: V) -> V { return V(is_nan(a)); }
fn tw_eq(a: V, b: V) -> V { return V(same(a, b)); }
fn tw_lt(a: V, b: V) -> V { return V(less(a, b)); }
fn tw_le(a: V, b: V) -> V { return V(ordered(a, b) & (a <= b)); }
fn tw_where(condition: V, a: V, b: V) -> V { return select(b, a, nonzero(condition)); }
fn tw_maximum(a: V, b: V) -> V { return larger(a, b); }
fn tw_minimum(a: V, b: V) -> V { return smaller(a, b); }
fn tw_relu(a: V) -> V { return select(a, V(0), less(a, V(0))); }

fn tw_clip(a: V, low: V, high: V) -> V {
  let raised = select(a, low, less(a, low));
  return select(raised, high, less(high, raised));
}
