// `Modulation`, from lowering/fourier.h, from [outer, source_size, inner] to [outer, size, inner].
const PRODUCT = 0;
const UNPACK = 1;

fn run(group: i32, thread: i32) {
  let index = group * THREADS + thread;
  if (index >= args.count) { return; }
  let k = index / args.inner % args.size;
  let start = index / args.inner / args.size * args.source_size * args.inner + index % args.inner;
  var a = source_pair(start + k % args.source_size * args.inner);
  if (args.mode == PRODUCT) {
    set_out_pair(index, select(vec2f(), times(a, factor(k)), k < args.source_size));
    return;
  }

  let mirror = min(args.size, args.source_size) - k;
  var b = source_pair(start + mirror % args.source_size * args.inner) * vec2(1, -1);
  if (args.mode != UNPACK && k == 0) {
    a.y = 0;
    b.y = 0;
  }
  let turned = times_i(times(a - b, factor(k)));
  set_out_pair(index, a + b + select(turned, -turned, args.mode == UNPACK));
}
