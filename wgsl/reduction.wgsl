// Combines values by REDUCTION, which is one of the `Reduction`s of cpp/core/commands.h.
const SUM = 0;
const PRODUCT = 1;
const MAX = 2;

fn combine(a: V, b: V) -> V {
  if (REDUCTION == SUM) { return a + b; }
  if (REDUCTION == PRODUCT) { return a * b; }
  if (REDUCTION == MAX) { return larger(a, b); }
  return smaller(a, b);
}
