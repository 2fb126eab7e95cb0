// The `Moments` command. A line of several chunks takes a dispatch for each stage, and their totals are kept in
// [outer, inner, chunks, 4] buffers.
const ALL_AT_ONCE = 0;
const SURVEY = 1;
const DEVIATIONS = 2;
const CONCLUDE = 3;

fn run(group: i32, thread: i32) {
  let member = join_team(group, thread);
  let stored = 4 * member.line * args.stored_chunks;

  var surveyed = Total();
  if (STAGE <= SURVEY) {
    surveyed = survey(member);
  } else {
    for (var chunk = member.rank; chunk < args.stored_chunks; chunk += args.team_size) {
      surveyed = merge(surveyed, Total(surveys(stored + 4 * chunk), surveys(stored + 4 * chunk + 1), 0));
    }
  }
  surveyed = team_total(member, surveyed);

  var deviated = Total();
  if (STAGE == CONCLUDE) {
    for (var chunk = member.rank; chunk < args.stored_chunks; chunk += args.team_size) {
      deviated = merge(deviated, Total(0, spreads(stored + 4 * chunk + 1), spreads(stored + 4 * chunk + 2)));
    }
  } else if (STAGE != SURVEY) {
    deviated = deviations(member, surveyed);
  }
  if (STAGE != SURVEY) { deviated = team_total(member, deviated); }

  if (!member.is_live || member.rank > 0) { return; }
  var fields = vec4(surveyed.peak, surveyed.sum, 0, 0);
  if (STAGE == DEVIATIONS) { fields = vec4(0, deviated.sum, deviated.squares, 0); }
  if (STAGE == ALL_AT_ONCE || STAGE == CONCLUDE) {
    let moments = moments_of(member, surveyed, deviated);
    fields = vec4(moments.mean, moments.residual, moments.squares, moments.scale);
  }
  set_out_at(4 * (member.line * args.chunks + member.first / args.chunk_size) + LANES, fields, vec4(true));
}
