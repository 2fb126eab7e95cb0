// One pass of a stable merge sort along rows. Sorted runs of `run_size` are merged WAYS at a time: each key finds its
// place by a binary search in the other runs. Only the first `kept` keys of a run can reach the wanted places, so the
// rest are dropped, which makes a selection cheap.

// NaN is the largest.
fn is_below(a: V, b: V) -> bool { return less(a, b) || (is_nan(b) && !is_nan(a)); }
fn precedes(a: V, b: V) -> bool { return select(is_below(a, b), is_below(b, a), args.is_descending == 1); }

fn run(group: i32, thread: i32) {
  let index = group * THREADS + thread;
  let position = index % args.size;
  var rank = position % args.run_size;
  if (index >= args.count || rank >= args.kept) { return; }
  let row = index - position;
  let key = keys(index);
  let own_run = position / args.run_size;
  let first_run = own_run / WAYS * WAYS;

  for (var other = first_run; other < min(first_run + WAYS, args.runs); other++) {
    if (other == own_run) { continue; }
    let start = other * args.run_size;
    var low = 0;
    var high = min(min(args.run_size, args.kept), args.size - start);
    while (low < high) {
      let middle = (low + high) >> 1;
      let rival = keys(row + start + middle);
      // Of two equal keys, the one from the earlier run goes first.
      if (select(precedes(rival, key), !precedes(key, rival), other < own_run)) { low = middle + 1; } else { high = middle; }
    }
    rank += low;
  }
  if (rank >= args.kept) { return; }
  let place = row + first_run * args.run_size + rank;
  set_merged_keys(place, key);
  set_merged_positions(place, select(positions(index), position, args.run_size == 1));
}
