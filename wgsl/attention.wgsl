// Attention with an online softmax. A workgroup takes four queries, one in each lane of its vectors, and meets THREADS
// keys at a time. A thread scores one key, and then adds up one column of the values for a slice of those keys.

const LOWEST = -0x1.fffffep127;

var<workgroup> queries: array<vec4f, THREADS>;  // By depth.
var<workgroup> weights: array<vec4f, THREADS>;  // By key.
var<workgroup> partials: array<vec4f, 16>;

fn merge(a: vec4f, b: vec4f, takes_max: bool) -> vec4f { return select(a + b, max(a, b), takes_max); }

// The maximum or the sum over all threads.
fn over_threads(thread: i32, own: vec4f, takes_max: bool) -> vec4f {
  workgroupBarrier();
  weights[thread] = own;
  workgroupBarrier();
  if (thread < 16) {
    var partial = own;
    for (var i = 1; i < THREADS / 16; i++) { partial = merge(partial, weights[thread + 16 * i], takes_max); }
    partials[thread] = partial;
  }
  workgroupBarrier();
  var total = partials[0];
  for (var i = 1; i < 16; i++) { total = merge(total, partials[i], takes_max); }
  return total;
}

fn scores_of(start: i32) -> vec4f {
  var scores = vec4f();
  if (args.has_key_quads == 1) {
    for (var d = 0; d < args.depth; d += 4) {
      let quad = key_at(start + d + LANES);
      scores += (quad.x * queries[d] + quad.y * queries[d + 1]) + (quad.z * queries[d + 2] + quad.w * queries[d + 3]);
    }
  } else {
    for (var d = 0; d < args.depth; d++) { scores += key(start + d * args.key_depth_stride) * queries[d]; }
  }
  return scores * args.scale;
}

fn run(group: i32, thread: i32) {
  let blocks = (args.queries + 3) / 4;
  let batch = group / blocks;
  // Later queries see more keys, so they start first.
  let wanted = 4 * (blocks - 1 - group % blocks) + LANES;
  let rows = min(wanted, vec4(args.queries - 1));
  let starts = locate(args.batch_axes, batch);  // Of the query, the key and the value.
  let mask_rows = locate(args.mask_batch_axes, batch).x + rows * args.mask_query_stride;
  let keys = select(args.keys, min(args.keys, rows.w + 1), args.is_causal == 1);
  if (thread < args.depth) { queries[thread] = query_at(starts.x + rows * args.query_stride + thread * args.query_depth_stride); }
  workgroupBarrier();

  let slices = THREADS / args.width;
  let slice = thread / args.width;
  let column = starts.z + thread % args.width * args.value_width_stride;
  var peak = vec4f(LOWEST);
  var total = vec4f();
  var sums = vec4f();
  for (var first = 0; first < keys; first += THREADS) {
    let own = first + thread;
    var scores = vec4f(LOWEST);
    var visible = vec4(own < keys) & ((vec4(own) <= rows) | vec4(args.is_causal == 0));
    if (own < keys) {
      let masks = mask_at(mask_rows + own * args.mask_key_stride);
      if (IS_MASK_BOOLEAN == 1) { visible &= masks != vec4f(); }
      scores = select(vec4f(LOWEST), scores_of(starts.y + own * args.key_stride) + select(masks, vec4f(), IS_MASK_BOOLEAN == 1), visible);
    }
    let new_peak = max(peak, over_threads(thread, scores, true));
    let decay = softmax_terms(peak - new_peak);
    let weight = select(vec4f(), softmax_terms(scores - new_peak), visible);
    peak = new_peak;
    total = total * decay + weight;
    sums *= decay;
    weights[thread] = weight;
    workgroupBarrier();

    // Four keys at a time, so that their loads are in flight together.
    let count = select(0, min(THREADS, keys - first), slice < slices);
    for (var i = slice; i < count; i += 4 * slices) {
      let places = i + slices * LANES;
      let within = min(places, vec4(count - 1));
      let values = select(vec4f(), value_at(column + (first + within) * args.value_stride), places == within);
      sums += (values.x * weights[within.x] + values.y * weights[within.y]) +
              (values.z * weights[within.z] + values.w * weights[within.w]);
    }
  }

  total = over_threads(thread, total, false);
  weights[thread] = sums;
  workgroupBarrier();
  if (thread >= args.width) { return; }
  for (var i = 1; i < slices; i++) { sums += weights[thread + i * args.width]; }
  // A query that sees no key gives zeros.
  let results = sums / select(total, vec4(1.0), bitcast<vec4u>(total) == vec4u());
  set_out_at((batch * args.queries + rows) * args.width + thread, results, wanted == rows);
}
