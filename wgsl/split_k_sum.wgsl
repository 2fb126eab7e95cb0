// Adds up the parts of a product, which are stacked as [parts, lines, columns], and applies the epilogue.
fn run(group: i32, thread: i32) {
  let indices = 4 * THREADS * group + thread + THREADS * LANES;
  if (indices.x >= args.count) { return; }
  var sums = V4();
  for (var part = 0; part < args.parts; part++) { sums += partial_products_at(part * args.count + indices); }
  finish(indices / args.columns, indices % args.columns, sums, indices < vec4(args.count));
}
