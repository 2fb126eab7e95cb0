// An elementwise pass, four elements to a thread. They are a workgroup apart, so that each load is coalesced, unless the
// output is packed into words, which a thread then writes whole.
fn run(group: i32, thread: i32) {
  let indices = 4 * THREADS * group + select(thread + THREADS * LANES, 4 * thread + LANES, IS_PACKED == 1);
  if (indices.x < args.count) { finish(indices, vec4(0), V4(), indices < vec4(args.count)); }
}
