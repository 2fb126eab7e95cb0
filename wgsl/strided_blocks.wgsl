// Reads the operand $name in blocks. Its `lane_axes` and `depth_axes` locate an offset, and two image coordinates.

// Lanes past the last repeat it. Their results are never stored.
fn $name_lanes(start: i32, first: i32, count: i32) -> Lanes {
  let at = locate4(args.lane_axes$number, min(first + LANES, vec4(count - 1)));
  return Lanes(start + at[0], at[1] + args.top$number, at[2] + args.left$number);
}

fn $name_depth(k: i32) -> vec3i {
  if (HAS_FLAT_DEPTH$number == 1) { return vec3(k * args.depth_stride$number, 0, 0); }
  return locate(args.depth_axes$number, k);
}

// Whether each lane's element is in the image, and not in its padding.
fn $name_inside(lanes: Lanes, depth: vec3i) -> vec4<bool> {
  if (IS_CLIPPED$number == 0) { return vec4(true); }
  return (vec4u(lanes.y + depth.y) < vec4(u32(args.height$number))) & (vec4u(lanes.x + depth.z) < vec4(u32(args.width$number)));
}

fn $name_across_lanes(lanes: Lanes, k: i32, end: i32) -> V4 {
  if (k >= end) { return V4(); }
  let depth = $name_depth(k);
  if (LAYOUT$number == ALONG_LANES) { return $name_quad(lanes.offsets.x + depth.x); }
  return select(V4(), $name_at(lanes.offsets + depth.x), $name_inside(lanes, depth));
}

// Depths from `end` on are zero.
fn $name_block(lanes: Lanes, k: i32, end: i32) -> Block {
  if (LAYOUT$number != ALONG_DEPTH) {
    return Block($name_across_lanes(lanes, k, end), $name_across_lanes(lanes, k + 1, end),
                 $name_across_lanes(lanes, k + 2, end), $name_across_lanes(lanes, k + 3, end));
  }
  let depth = $name_depth(k);
  let offsets = lanes.offsets + depth.x;
  let inside = $name_inside(lanes, depth) & vec4(k < end);
  var quads = Block();
  if (inside.x) { quads[0] = $name_quad(offsets.x); }
  if (inside.y) { quads[1] = $name_quad(offsets.y); }
  if (inside.z) { quads[2] = $name_quad(offsets.z); }
  if (inside.w) { quads[3] = $name_quad(offsets.w); }
  return transposed(quads);
}
