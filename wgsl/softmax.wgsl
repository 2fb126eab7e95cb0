// Softmax along each line, or its logarithm. A total is a peak, and a sum of exponentials relative to that peak.
struct Total { peak: f32, sum: f32 }

fn merge(a: Total, b: Total) -> Total {
  let peak = max(a.peak, b.peak);
  return Total(peak, dot(vec2(a.sum, b.sum), softmax_terms(vec4(a.peak, b.peak, peak, peak) - peak).xy));
}

fn run(group: i32, thread: i32) {
  let member = join_team(group, thread);
  // Starting from the lowest finite number keeps -∞ - -∞ out of a member that sees only masked elements.
  var peaks = vec4f(-0x1.fffffep127);
  for (var position = member.first; position < member.end; position += stride_of_four()) {
    peaks = max(peaks, source_at(offsets_of(member, min(four_positions(position), vec4(member.end - 1)))));
  }
  let peak = max(max(peaks.x, peaks.y), max(peaks.z, peaks.w));
  var sums = vec4f();
  for (var position = member.first; position < member.end; position += stride_of_four()) {
    let positions = four_positions(position);
    sums += select(vec4f(), softmax_terms(source_at(offsets_of(member, positions)) - peak), positions < vec4(member.end));
  }

  let total = team_total(member, Total(peak, sum_of(sums)));
  let sum = select(nan(), total.sum, nonzero(total.sum));
  for (var position = member.first; position < member.end; position += stride_of_four()) {
    let positions = four_positions(position);
    let offsets = offsets_of(member, positions);
    var values = source_at(offsets) - total.peak;
    if (IS_LOGARITHMIC == 1) {
      values = no_reassociation4(values) - tw_log(sum);
    } else {
      values = softmax_terms(values) / sum;
    }
    set_out_at(offsets, values, positions < vec4(member.end));
  }
}
