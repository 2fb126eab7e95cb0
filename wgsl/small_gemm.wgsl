// A product with too little work to repay compiling a tiled kernel. A thread sums four columns of one row.
fn run(group: i32, thread: i32) {
  if (group * THREADS + thread >= args.count) { return; }
  let task = task_of(group * THREADS + thread, 1, 4);
  let row = a_lanes(task.batch.x, task.row, task.row + 1);
  let columns = b_lanes(task.batch.y, task.column, args.columns);
  let zero = zero_points(task.column);
  var sum = V4();
  for (var k = 0; k < args.depth; k++) {
    let depth = a_depth(k);
    let a = select(V4(), a_across_lanes(row, depth), a_inside(row, depth)).x;
    sum += a * (b_across_lanes(columns, b_depth(k)) - zero);
  }
  finish(vec4(task.first_line + task.row), task.column + LANES, sum, task.column + LANES < vec4(args.columns));
}
