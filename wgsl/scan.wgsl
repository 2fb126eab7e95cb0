// One sweep of a scan along [outer, size, inner], in which each thread takes a run of RUN positions. The upward sweep
// writes each run's total to `totals`. Once those are scanned, the downward sweep starts each run from the one before.
//
// The product of a run may overflow where the running product does not. Floats are therefore multiplied as a mantissa
// and an exponent of two, and each total takes two elements. WIDTH is the same count for `items`.
struct Running { value: V, exponent: V }

fn normalised(a: Running) -> Running {
  let shift = i32((to_bits(a.value) >> 23) & 255) - 127;
  if (TOTAL_WIDTH == 1 || shift == -127 || shift == 128) { return a; }
  return Running(from_bits(to_bits(a.value) - (u32(shift) << 23)), a.exponent + V(shift));
}

fn joined(a: Running, b: Running) -> Running {
  return normalised(Running(combine(a.value, b.value), a.exponent + b.exponent));
}

fn item(at: i32) -> Running { return normalised(Running(items(WIDTH * at), select(V(0), items(2 * at + 1), WIDTH == 2))); }

fn run(group: i32, thread: i32) {
  let slot = group * THREADS + thread;
  if (slot >= args.count) { return; }
  let first = slot / args.inner % args.runs * RUN;
  let start = (slot / args.inner / args.runs * args.size + first) * args.inner + slot % args.inner;

  let has_carry = IS_UPWARD == 0 && first > 0;
  let before = slot - args.inner;
  let carry = Running(totals(TOTAL_WIDTH * before), select(V(0), totals(2 * before + 1), TOTAL_WIDTH == 2));
  // The carry joins each result apart. Adding the items to it one by one would round at its size every time.
  var running = item(start);
  for (var i = 0; i < min(RUN, args.size - first); i++) {
    let at = start + i * args.inner;
    if (i > 0) { running = joined(running, item(at)); }
    var result = running;
    if (has_carry) { result = joined(carry, running); }
    if (IS_UPWARD == 0) { write(at, result, WIDTH); }
  }
  if (IS_UPWARD == 1) { write(slot, running, TOTAL_WIDTH); }
}

fn write(at: i32, running: Running, width: i32) {
  if (width == 2) {
    set_out(2 * at, running.value);
    set_out(2 * at + 1, running.exponent);
  } else if (TOTAL_WIDTH == 2) {
    let n = i32(clamp(f32(running.exponent), -200, 200));
    let halfway = from_bits(to_bits(running.value * from_bits(u32((n >> 1) + 127) << 23)) ^ u32(args.opaque_zero));
    set_out(at, halfway * from_bits(u32(n - (n >> 1) + 127) << 23));
  } else {
    set_out(at, running.value);
  }
}
