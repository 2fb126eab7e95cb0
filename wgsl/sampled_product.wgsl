// The dot product of a row of `left` and a row of `right`, for each line.
alias Total = V;
fn merge(a: V, b: V) -> V { return a + b; }

fn run(group: i32, thread: i32) {
  let member = join_team(group, thread);
  let starts = vec2(left_rows(member.line), right_rows(member.line)) * args.size;
  var sums = V4();
  for (var position = member.first; position < member.end; position += stride_of_four()) {
    let positions = four_positions(position);
    sums += select(V4(), left_at(starts.x + positions) * right_at(starts.y + positions), positions < vec4(member.end));
  }
  let total = team_total(member, sum_of(sums));
  if (member.is_live && member.rank == 0) { set_out(member.slot, total); }
}
