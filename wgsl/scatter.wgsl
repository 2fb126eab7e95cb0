// Each thread has one entry of a line, in an order where equal indices are adjacent. The first of each such run combines
// all of it, so no two threads write one element, and the result does not depend on their timing.
// `entries` locates the source, the index and the output without the scattered dimension. `places` gives the start of
// the line in `order`, and the place in it.

// A short line is not sorted, so that its equal indices may be anywhere.
fn entry_at(line: i32, place: i32) -> i32 { return select(place, order(line + place), IS_SORTED == 1); }

fn run(group: i32, thread: i32) {
  let id = group * THREADS + thread;
  if (id >= args.count) { return; }
  let at = locate(args.entries, id);
  let place = locate(args.places, id);
  let own = entry_at(place.x, place.y);
  let destination = index(at.y + own * args.index_stride);
  // A bad index is reported later.
  if (destination < 0 || destination >= args.size) { return; }
  for (var earlier = select(0, max(place.y - 1, 0), IS_SORTED == 1); earlier < place.y; earlier++) {
    if (index(at.y + entry_at(place.x, earlier) * args.index_stride) == destination) { return; }
  }

  let offset = at.z + destination * args.out_stride;
  var total = out(offset);
  for (var later = place.y; later < args.line_size; later++) {
    let entry = entry_at(place.x, later);
    if (index(at.y + entry * args.index_stride) == destination) {
      let value = source(at.x + entry * args.source_stride);
      total = select(combine(total, value), value, REPLACES == 1);
    } else if (IS_SORTED == 1) {
      break;
    }
  }
  set_out(offset, total);
}
