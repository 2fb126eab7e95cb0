// `FourierStage`, from lowering/fourier.h. A workgroup copies `args.width` columns to shared memory, as [radix, width],
// and transforms them there in passes of a small radix, each from one half of `blocks` to the other.
var<workgroup> blocks: array<vec2f, 2 * BLOCK>;

fn root(k: i32) -> vec2f { return vec2(roots(2 * k), roots(2 * k + 1) * args.sign); }

// A pass turns [radix, rest, inner] into [rest, radix, inner], as the stage itself does.
struct Pass { start: i32, radix: i32, rest: i32, inner: i32 }

// A thread takes a whole butterfly.
fn radix_4_pass(each: Pass, thread: i32) {
  let stride = each.rest * each.inner;
  for (var column = thread; column < stride; column += THREADS) {
    let at = each.start + column;
    let a = blocks[at];
    let b = blocks[at + stride];
    let c = blocks[at + 2 * stride];
    let d = blocks[at + 3 * stride];
    let turned = times_i(b - d) * args.sign;
    let m = column / each.inner;
    let power = m * (each.inner / args.width);
    let to = BLOCK - each.start + column + 3 * m * each.inner;
    blocks[to] = (a + c) + (b + d);
    blocks[to + each.inner] = times((a - c) - turned, root(power));
    blocks[to + 2 * each.inner] = times((a + c) - (b + d), root(2 * power));
    blocks[to + 3 * each.inner] = times((a - c) + turned, root(3 * power));
  }
}

// A thread sums one result, so that it needs no array of its own.
fn any_radix_pass(each: Pass, thread: i32) {
  for (var to = thread; to < args.radix * args.width; to += THREADS) {
    let k = to / each.inner % each.radix;
    let m = to / each.inner / each.radix;
    let at = each.start + m * each.inner + to % each.inner;
    let step = k * (args.radix / each.radix);
    var total = blocks[at];
    var power = 0;
    for (var r = 1; r < each.radix; r++) {
      power += select(step - args.radix, step, power + step < args.radix);
      total += times(blocks[at + r * each.rest * each.inner], root(power));
    }
    blocks[BLOCK - each.start + to] = times(total, root(m * k * (each.inner / args.width)));
  }
}

// The row and the column of a block that an item stands for, such that neighbouring items are neighbours in memory.
fn place(item: i32, row_stride: i32) -> vec2i {
  return select(vec2(item / args.width, item % args.width), vec2(item % args.radix, item / args.radix), row_stride == 1);
}

fn run(group: i32, thread: i32) {
  let row_stride = args.rest * args.inner;
  for (var item = thread; item < args.radix * args.width; item += THREADS) {
    let at = place(item, row_stride);
    let column = min(group * args.width + at.y, args.columns - 1);
    let index = (column / row_stride * args.radix + at.x) * row_stride + column % row_stride;
    blocks[at.x * args.width + at.y] = source_pair(index);
  }
  workgroupBarrier();

  var each = Pass(0, 1, args.radix, args.width);
  while (each.rest > 1) {
    each.radix = select(2, 4, each.rest % 4 == 0);
    while (each.rest % each.radix != 0) { each.radix++; }
    each.rest /= each.radix;
    if (each.radix == 4) { radix_4_pass(each, thread); } else { any_radix_pass(each, thread); }
    workgroupBarrier();
    each.start = BLOCK - each.start;
    each.inner *= each.radix;
  }

  for (var item = thread; item < args.radix * args.width; item += THREADS) {
    let at = place(item, args.inner);
    let column = group * args.width + at.y;
    if (column >= args.columns) { continue; }
    var value = blocks[each.start + at.x * args.width + at.y];
    if (args.rest > 1) { value = times(value, factor(column / args.inner % args.rest * args.radix + at.x)); }
    set_out_pair((column / args.inner * args.radix + at.x) * args.inner + column % args.inner, value);
  }
}
