// `elements` locates the output, the index, and the source without its gathered dimension.
fn run(group: i32, thread: i32) {
  let indices = 4 * THREADS * group + select(thread + THREADS * LANES, 4 * thread + LANES, IS_PACKED == 1);
  if (indices.x >= args.count) { return; }
  let at = locate4(args.elements, indices);
  // A bad index is reported later, and must not reach other elements meanwhile.
  let picked = clamp(index_at(at[1]), vec4(0), vec4(args.size - 1));
  set_out_at(at[0], source_at(at[2] + picked * args.stride), indices < vec4(args.count));
}
