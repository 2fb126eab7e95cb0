// The position of each line's first maximum or minimum. NaN is the most extreme.
struct Total { value: V, position: i32 }

fn beats(a: V, b: V) -> bool { return select(less(a, b), less(b, a), FINDS_MAX == 1) || (is_nan(a) && !is_nan(b)); }

fn merge(a: Total, b: Total) -> Total {
  if (beats(b.value, a.value) || (!beats(a.value, b.value) && b.position < a.position)) { return b; }
  return a;
}

fn run(group: i32, thread: i32) {
  let member = join_team(group, thread);
  var best = Total(source(member.start), 0);
  for (var position = member.first; position < member.end; position += stride_of_four()) {
    let positions = min(four_positions(position), vec4(member.end - 1));
    let values = source_at(offsets_of(member, positions));
    for (var lane = 0; lane < 4; lane++) { best = merge(best, Total(values[lane], positions[lane])); }
  }
  best = team_total(member, best);
  if (member.is_live && member.rank == 0) { set_out(member.slot, best.position); }
}
