// Reduces each chunk of a line to one element.
alias Total = V;
fn merge(a: V, b: V) -> V { return combine(a, b); }

fn run(group: i32, thread: i32) {
  let member = join_team(group, thread);
  // Any element of the line leaves its maximum and its minimum as they are.
  var neutral = V(REDUCTION == PRODUCT);
  if (REDUCTION >= MAX) { neutral = source(member.start); }

  var lanes = V4(neutral);
  for (var position = member.first; position < member.end; position += stride_of_four()) {
    let positions = four_positions(position);
    let next = select(V4(neutral), source_at(offsets_of(member, positions)), positions < vec4(member.end));
    lanes = V4(combine(lanes.x, next.x), combine(lanes.y, next.y), combine(lanes.z, next.z), combine(lanes.w, next.w));
  }
  let total = team_total(member, combine(combine(lanes.x, lanes.y), combine(lanes.z, lanes.w)));
  if (member.is_live && member.rank == 0) { set_out(member.slot, total); }
}
