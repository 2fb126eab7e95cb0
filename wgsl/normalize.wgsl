// Layer or RMS normalisation of each row.
fn run(group: i32, thread: i32) {
  let member = join_team(group, thread);
  let surveyed = team_total(member, survey(member));
  let moments = moments_of(member, surveyed, team_total(member, deviations(member, surveyed)));
  let eps = no_reassociation(args.eps * moments.scale) * moments.scale;
  let factor = 1 / tw_sqrt(moments.squares / f32(args.size) + eps);

  for (var position = member.first; position < member.end; position += stride_of_four()) {
    let positions = four_positions(position);
    let offsets = offsets_of(member, positions);
    let centred = no_reassociation4(source_at(offsets) * moments.scale - moments.mean) - moments.residual;
    set_out_at(offsets, centred * factor * weight_at(positions) + bias_at(positions), positions < vec4(member.end));
  }
}
