fn run(group: i32, thread: i32) {
  let i = group * THREADS + thread;
  if (i < args.count) { set_out(i, i); }
}
