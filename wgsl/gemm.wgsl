// A tiled GEMM. The workgroup is a square of SIDE threads, and each thread sums BLOCKS × BLOCKS blocks of 4 × 4 outputs.
// For each step of the depth, half of the threads fetch a block of A and half a block of B, into shared panels.

const SIDE = select(8, 16, THREADS == 256);
const LANE_QUADS = TILE_COLUMNS / 4;
const BLOCKS = LANE_QUADS / SIDE;
const DEPTH_QUADS = THREADS / 2 / LANE_QUADS;
const PANEL = 2 * THREADS;

// A's panel and then B's, each as [depth, lane quad]. At the end it passes the sums to the epilogue.
var<workgroup> panels: array<V4, 2 * PANEL>;
var<private> sums: array<Block, 4>;

// Rotating the lanes by the depth keeps the threads that fetch along the depth off each other's memory banks.
fn panel_index(depth_quad: i32, lane_quad: i32) -> i32 {
  return 4 * depth_quad * LANE_QUADS + (lane_quad ^ (depth_quad * (8 / DEPTH_QUADS)));
}

fn add_outer_product(sum: Block, a: V4, b: V4) -> Block {
  return Block(a.x * b + sum[0], a.y * b + sum[1], a.z * b + sum[2], a.w * b + sum[3]);
}

fn accumulate(a_index: i32, b_index: i32) {
  let a = panels[a_index];
  let b = panels[b_index];
  sums[0] = add_outer_product(sums[0], a, b);
  if (BLOCKS == 1) { return; }
  let lower_a = panels[a_index + SIDE];
  let right_b = panels[b_index + SIDE];
  sums[1] = add_outer_product(sums[1], a, right_b);
  sums[2] = add_outer_product(sums[2], lower_a, b);
  sums[3] = add_outer_product(sums[3], lower_a, right_b);
}

fn accumulate_quad(depth_quad: i32, thread: i32) {
  let a_index = panel_index(depth_quad, i32(u32(thread) / SIDE));
  let b_index = PANEL + panel_index(depth_quad, thread & (SIDE - 1));
  accumulate(a_index, b_index);
  accumulate(a_index + LANE_QUADS, b_index + LANE_QUADS);
  accumulate(a_index + 2 * LANE_QUADS, b_index + 2 * LANE_QUADS);
  accumulate(a_index + 3 * LANE_QUADS, b_index + 3 * LANE_QUADS);
}

// Unrolling gains the largest tile a tenth. It gains the others nothing, and they compile sooner without it.
fn accumulate_panels(thread: i32) {
  if (LANE_QUADS == 32) {
    accumulate_quad(0, thread);
    accumulate_quad(1, thread);
    accumulate_quad(2, thread);
    accumulate_quad(3, thread);
  } else {
    for (var quad = 0; quad < DEPTH_QUADS; quad++) { accumulate_quad(quad, thread); }
  }
}

fn run(group: i32, thread: i32) {
  let task = task_of(group, TILE_COLUMNS, TILE_COLUMNS);
  let is_a = thread < THREADS / 2;
  let fetcher = thread & (THREADS / 2 - 1);
  let runs_along_depth = select(args.runs_along_depth1, args.runs_along_depth0, is_a) == 1;
  let depth_quad = select(fetcher / LANE_QUADS, fetcher % DEPTH_QUADS, runs_along_depth);
  let lane_quad = select(fetcher % LANE_QUADS, fetcher / DEPTH_QUADS, runs_along_depth);
  let slot = select(PANEL, 0, is_a) + panel_index(depth_quad, lane_quad);
  var lanes: Lanes;
  if (is_a) {
    lanes = a_lanes(task.batch.x, task.row + 4 * lane_quad, args.rows);
  } else {
    lanes = b_lanes(task.batch.y, task.column + 4 * lane_quad, args.columns);
  }
  let zero = zero_points(task.column + 4 * lane_quad);

  // The loop starts a step early, so that each fetch is under way while the step before it is summed.
  for (var k = task.begin - 4 * DEPTH_QUADS; k < task.end; k += 4 * DEPTH_QUADS) {
    let next_k = k + 4 * (DEPTH_QUADS + depth_quad);
    var fetch: Fetch;
    if (is_a) { fetch = a_fetch(lanes, next_k, task.end); } else { fetch = b_fetch(lanes, next_k, task.end); }
    // The panels start as zeros, and the largest tile sums them, because it is faster without the branch.
    if (LANE_QUADS == 32 || k >= task.begin) { accumulate_panels(thread); }
    workgroupBarrier();
    var next: Block;
    if (is_a) { next = a_block(fetch); } else { next = less_zero_points(b_block(fetch), zero); }
    panels[slot] = next[0];
    panels[slot + LANE_QUADS] = next[1];
    panels[slot + 2 * LANE_QUADS] = next[2];
    panels[slot + 3 * LANE_QUADS] = next[3];
    workgroupBarrier();
  }

  for (var block = 0; block < BLOCKS * BLOCKS; block++) {
    var sum = sums[0];
    if (block == 1) { sum = sums[1]; }
    if (block == 2) { sum = sums[2]; }
    if (block == 3) { sum = sums[3]; }
    store(task.first_line, vec2(task.row, task.column) + 4 * SIDE * vec2(block >> 1, block & 1), thread, sum);
  }
}

// Stores a square of outputs. It passes through shared memory, so that neighbouring threads write neighbouring elements.
fn store(first_line: i32, corner: vec2i, thread: i32, sum: Block) {
  let own = 4 * SIDE * (thread / SIDE) + thread % SIDE;
  workgroupBarrier();
  panels[own] = sum[0];
  panels[own + SIDE] = sum[1];
  panels[own + 2 * SIDE] = sum[2];
  panels[own + 3 * SIDE] = sum[3];
  workgroupBarrier();
  for (var round = 0; round < 4; round++) {
    let major = (4 * round + LANES) * (SIDE / 4) + thread / (4 * SIDE);
    let minor = vec4(thread % (4 * SIDE));
    let rows = select(major, minor, args.has_adjacent_rows == 1);
    let columns = select(minor, major, args.has_adjacent_rows == 1);
    let quads = rows * SIDE + (columns >> vec4(2u));
    let lane = columns & vec4(3);
    let values = V4(panels[quads.x][lane.x], panels[quads.y][lane.y], panels[quads.z][lane.z], panels[quads.w][lane.w]);
    let live = (corner.x + rows < vec4(args.rows)) & (corner.y + columns < vec4(args.columns));
    if (live.x) { finish(first_line + corner.x + rows, corner.y + columns, values, live); }
  }
}
