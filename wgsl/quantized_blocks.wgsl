// Reads a quantised matrix as the operand B. Its values exist only in registers and in a workgroup's memory.
const CODES_PER_WORD = 32 / BITS;

// A lane's offset counts the words before it, and its `y` the groups.
fn b_lanes(start: i32, first: i32, count: i32) -> Lanes {
  let rows = min(first + LANES, vec4(count - 1));
  return Lanes(rows * (args.depth / CODES_PER_WORD), rows * (args.depth / args.group_size), vec4i());
}

// The values are the codes, the scales and the offsets. The mask is the place of the first code in its word.
fn b_fetch(lanes: Lanes, k: i32, end: i32) -> Fetch {
  // Past the end of the depth, A's zeros cancel whichever finite weights this reads.
  let depth = u32(max(min(k, end - 4), 0));
  let groups = lanes.y + i32(depth / u32(args.group_size));
  let words = codes_at(lanes.offsets + i32(depth / CODES_PER_WORD));
  return Fetch(Block(bitcast<V4>(words), scales_at(groups), offsets_at(groups), V4()), depth * BITS);
}

fn dequantized(fetch: Fetch, depth: u32) -> V4 {
  let shifted = bitcast<vec4u>(fetch.values[0]) >> vec4(fetch.mask + depth * BITS);
  return V4(shifted & vec4((1u << BITS) - 1)) * fetch.values[1] + fetch.values[2];
}

fn b_block(fetch: Fetch) -> Block {
  return Block(dequantized(fetch, 0), dequantized(fetch, 1), dequantized(fetch, 2), dequantized(fetch, 3));
}
