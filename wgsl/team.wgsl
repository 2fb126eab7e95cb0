// Shares the lines of [outer, size, inner] among teams of threads. A team takes one chunk of one line, and its members
// take turns along it. The kernel defines `Total`, and `merge` for two of them.

struct Member {
  thread: i32,
  rank: i32,      // Within the team.
  is_live: bool,  // Whether the team has a chunk. Idle threads must still reach the barriers.
  slot: i32,      // The chunk's index in [outer, chunks, inner].
  line: i32,      // The line's index in [outer, inner].
  start: i32,     // The offset of the line's first element.
  first: i32,     // The member's first position along the line.
  end: i32,
}

var<workgroup> totals: array<Total, THREADS>;

// Neighbouring threads read neighbouring elements. They are therefore members of one team if `inner` is 1, and
// otherwise members of neighbouring teams.
fn member_spacing() -> i32 { return select(THREADS / args.team_size, 1, args.inner == 1); }

fn join_team(group: i32, thread: i32) -> Member {
  let teams = THREADS / args.team_size;
  let rank = thread / member_spacing() % args.team_size;
  let slot = group * teams + select(thread % teams, thread / args.team_size, args.inner == 1);
  let across = slot % args.inner;
  let outer = slot / args.inner / args.chunks;
  let begin = slot / args.inner % args.chunks * args.chunk_size;
  let is_live = slot < args.slots;
  let end = select(0, min(begin + args.chunk_size, args.size), is_live);
  let start = outer * args.size * args.inner + across;
  return Member(thread, rank, is_live, slot, outer * args.inner + across, start, begin + select(rank, 4 * rank, HAS_QUADS == 1), end);
}

// A member's next four positions, and the step to the four after them.
fn four_positions(position: i32) -> vec4i { return position + LANES * select(args.team_size, 1, HAS_QUADS == 1); }
fn stride_of_four() -> i32 { return 4 * args.team_size; }

fn offsets_of(member: Member, positions: vec4i) -> vec4i { return member.start + positions * args.inner; }

// The merged totals of all members, in a fixed order.
fn team_total(member: Member, own: Total) -> Total {
  if (args.team_size == 1) { return own; }
  var total = own;
  workgroupBarrier();
  totals[member.thread] = total;
  for (var half = args.team_size >> 1; half > 0; half >>= 1) {
    workgroupBarrier();
    if (member.rank < half) {
      total = merge(total, totals[member.thread + half * member_spacing()]);
      totals[member.thread] = total;
    }
  }
  workgroupBarrier();
  return totals[member.thread - member.rank * member_spacing()];
}

fn sum_of(lanes: V4) -> V { return (lanes.x + lanes.y) + (lanes.z + lanes.w); }
