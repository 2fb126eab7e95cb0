// Reduces each run of entries, which are rows of `width` elements, into a row of the output.
fn entry(index: i32, column: i32) -> V {
  return source(select(index, picks(index), HAS_PICKS == 1) * args.width + column) * weights(index);
}

fn run(group: i32, thread: i32) {
  let index = group * THREADS + thread;
  if (index >= args.count) { return; }
  let segment = index / args.width;
  let column = index % args.width;
  let begin = starts(segment);
  let end = starts(segment + 1);

  var total = V(REDUCTION == PRODUCT);
  if (begin < end) { total = entry(begin, column); }
  for (var i = begin + 1; i < end; i++) { total = combine(total, entry(i, column)); }
  set_out(select(segment, places(segment), HAS_PLACES == 1) * args.width + column, total);
}
