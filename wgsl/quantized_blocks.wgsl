// Reads a quantised matrix as the operand B. Its values exist only in registers and in a workgroup's memory.
const CODES_PER_WORD = 32 / BITS;

// A lane's offset counts the words before it, and its `y` the groups.
fn b_lanes(start: i32, first: i32, count: i32) -> Lanes {
  let rows = min(first + LANES, vec4(count - 1));
  return Lanes(rows * (args.depth / CODES_PER_WORD), rows * (args.depth / args.group_size), vec4i());
}

fn b_block(lanes: Lanes, k: i32, end: i32) -> Block {
  if (k >= end) { return Block(); }
  let words = codes_at(lanes.offsets + i32(u32(k) / CODES_PER_WORD)) >> vec4(u32(k) * BITS);
  let groups = lanes.y + i32(u32(k) / u32(args.group_size));
  let scale = scales_at(groups);
  let offset = offsets_at(groups);
  const MASK = vec4((1u << BITS) - 1);
  return Block(V4(words & MASK) * scale + offset, V4((words >> vec4(1u * BITS)) & MASK) * scale + offset,
               V4((words >> vec4(2u * BITS)) & MASK) * scale + offset,
               V4((words >> vec4(3u * BITS)) & MASK) * scale + offset);
}
