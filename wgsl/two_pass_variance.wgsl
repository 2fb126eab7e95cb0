// The `Moments` of a line, by the corrected two-pass algorithm. The first pass surveys the line for a rough mean and a
// scale. The second sums the scaled deviations from that mean, and their squares.

struct Total { peak: f32, sum: f32, squares: f32 }
struct Moments { mean: f32, residual: f32, squares: f32, scale: f32 }

fn merge(a: Total, b: Total) -> Total { return Total(max(a.peak, b.peak), a.sum + b.sum, a.squares + b.squares); }

// The sum counts from the line's first element, so that a constant line has an exact mean. Its terms are multiplied by
// `shrink`, a power of two, so that it cannot overflow.
fn survey(member: Member) -> Total {
  let origin = no_reassociation(source(member.start) * args.shrink);
  var peaks = vec4f();
  var sums = vec4f();
  for (var position = member.first; position < member.end; position += stride_of_four()) {
    let positions = four_positions(position);
    let values = source_at(offsets_of(member, min(positions, vec4(member.end - 1))));
    peaks = max(peaks, abs(values));
    let terms = no_reassociation4(no_reassociation4(values * args.shrink) - origin);
    sums += select(vec4f(), terms, positions < vec4(member.end));
  }
  return Total(max(max(peaks.x, peaks.y), max(peaks.z, peaks.w)), sum_of(sums), 0);
}

fn shift_of(surveyed: Total) -> i32 { return clamp(-exponent_of(surveyed.peak), -LARGEST_SHIFT, LARGEST_SHIFT); }

fn scaled_mean(member: Member, surveyed: Total) -> f32 {
  if (IS_CENTRED == 0) { return 0; }
  let scale = power_of_two(shift_of(surveyed));
  let gap = no_reassociation(no_reassociation(surveyed.sum * scale) / (args.shrink * f32(args.size)));
  return no_reassociation(no_reassociation(source(member.start) * scale) + gap);
}

fn deviations(member: Member, surveyed: Total) -> Total {
  let scale = power_of_two(shift_of(surveyed));
  let mean = scaled_mean(member, surveyed);
  var sums = vec4f();
  var squares = vec4f();
  for (var position = member.first; position < member.end; position += stride_of_four()) {
    let positions = four_positions(position);
    let gaps = no_reassociation4(source_at(offsets_of(member, positions)) * scale - mean);
    let live_gaps = select(vec4f(), gaps, positions < vec4(member.end));
    sums += live_gaps;
    squares += live_gaps * live_gaps;
  }
  return Total(0, sum_of(sums), sum_of(squares));
}

fn moments_of(member: Member, surveyed: Total, deviated: Total) -> Moments {
  let shift = shift_of(surveyed);
  let mean = scaled_mean(member, surveyed);
  var residual = 0.0;
  var squares = deviated.squares;
  if (IS_CENTRED == 1) {
    residual = deviated.sum / f32(args.size);
    squares = larger(squares - deviated.sum * residual, 0);
  }
  // The scale stays only where the squares need it.
  let exponent = exponent_of(squares) - 2 * shift;
  let is_huge = exponent >= 80 && nonzero(squares);
  let is_tiny = args.scales_up == 1 && exponent < -80 && shift > 0 && nonzero(surveyed.peak);
  if (is_huge || is_tiny) { return Moments(mean, residual, squares, power_of_two(shift)); }
  let undo = power_of_two(-shift);
  return Moments(mean * undo, residual * undo, no_reassociation(squares * undo) * undo, 1);
}
