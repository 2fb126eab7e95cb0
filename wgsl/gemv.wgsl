// One row times a matrix, where the time goes into reading B. A workgroup takes COLUMN_QUADS quads of columns, and its
// threads take turns along the depth.
const COLUMN_QUADS = TILE_COLUMNS / 4;
const SLICES = THREADS / COLUMN_QUADS;

var<workgroup> partial_sums: array<V4, THREADS>;

fn run(group: i32, thread: i32) {
  let task = task_of(group, 1, TILE_COLUMNS);
  let slice = select(thread / COLUMN_QUADS, thread % SLICES, args.runs_along_depth1 == 1);
  let quad = select(thread % COLUMN_QUADS, thread / SLICES, args.runs_along_depth1 == 1);
  let row = a_lanes(task.batch.x, task.row, task.row + 1);
  let columns = b_lanes(task.batch.y, task.column + 4 * quad, args.columns);
  let zero = zero_points(task.column + 4 * quad);

  var sum = V4();
  for (var k = task.begin + 4 * slice; k < task.end; k += 4 * SLICES) {
    let a_fetched = a_fetch(row, k, task.end);
    let b = less_zero_points(b_block(b_fetch(columns, k, task.end)), zero);
    let a = a_block(a_fetched);
    sum += (a[0].x * b[0] + a[1].x * b[1]) + (a[2].x * b[2] + a[3].x * b[3]);
  }

  // The slices are summed in two rounds, eight at a time and then the rest.
  partial_sums[slice * COLUMN_QUADS + quad] = sum;
  workgroupBarrier();
  if (thread < THREADS / 8) { partial_sums[thread] = sum_every(THREADS / 8, thread, THREADS); }
  workgroupBarrier();
  if (thread >= COLUMN_QUADS) { return; }
  let own = task.column + 4 * thread + LANES;
  finish(vec4(task.first_line + task.row), own, sum_every(COLUMN_QUADS, thread, THREADS / 8), own < vec4(args.columns));
}

fn sum_every(step: i32, first: i32, end: i32) -> V4 {
  var total = V4();
  for (var i = 0; i < end / step; i++) { total += partial_sums[first + i * step]; }
  return total;
}
