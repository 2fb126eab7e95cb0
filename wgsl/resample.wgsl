// Turns [outer, size, inner_size, rest] into [outer, positions, inner_positions, rest]. `taps` holds the first axis's
// table and then the second's, as pairs of a source position and the bits of a weight. With one axis, the second table
// is the identity.
const WEIGHTED_SUM = 0;
const MAX = 1;

fn run(group: i32, thread: i32) {
  let index = group * THREADS + thread;
  if (index >= args.count) { return; }
  // The offset of the image, and the position along each axis.
  let at = locate(args.elements, index);

  var total = V(0);
  var winner = -1;
  for (var i = 2 * at.y * args.width; i < 2 * (at.y + 1) * args.width && taps(i) >= 0; i += 2) {
    var row = V(0);
    let first = args.inner_table + 2 * at.z * args.inner_width;
    for (var j = first; j < first + 2 * args.inner_width && taps(j) >= 0; j += 2) {
      let offset = at.x + taps(i) * args.stride + taps(j) * args.inner_stride;
      let value = source(offset);
      if (MODE == WEIGHTED_SUM) {
        row += value * V(bitcast<f32>(taps(j + 1)));
      } else if (MODE == MAX) {
        if (winner < 0 || less(total, value) || is_nan(value)) {
          total = value;
          winner = taps(i);
        }
      } else if (chosen(offset) == at.y) {
        total += value;
      }
    }
    if (MODE == WEIGHTED_SUM) { total += row * V(bitcast<f32>(taps(i + 1))); }
  }
  set_out(index, total);
  set_winners(index, max(winner, 0));
}
