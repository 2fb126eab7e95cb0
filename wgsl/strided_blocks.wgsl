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

// Four lanes at one depth.
fn $name_across_lanes(lanes: Lanes, depth: vec3i) -> V4 { return $name_at(lanes.offsets + depth.x); }

// Starts to read the block at depth `k`. Depths from `end` on are zero.
fn $name_fetch(lanes: Lanes, k: i32, end: i32) -> Fetch {
  let first = $name_depth(k);
  if (LAYOUT$number == ALONG_DEPTH) {
    let at = lanes.offsets + first.x;
    let quads = Block($name_at(at.x + LANES), $name_at(at.y + LANES), $name_at(at.z + LANES), $name_at(at.w + LANES));
    return Fetch(quads, 0x1111 * mask_of($name_inside(lanes, first) & vec4(k < end)));
  }
  let second = $name_depth(k + 1);
  let third = $name_depth(k + 2);
  let fourth = $name_depth(k + 3);
  let inside = mask_of($name_inside(lanes, first)) | (mask_of($name_inside(lanes, second)) << 4) |
               (mask_of($name_inside(lanes, third)) << 8) | (mask_of($name_inside(lanes, fourth)) << 12);
  return Fetch(Block($name_across_lanes(lanes, first), $name_across_lanes(lanes, second),
                     $name_across_lanes(lanes, third), $name_across_lanes(lanes, fourth)),
               inside & ((1u << u32(4 * clamp(end - k, 0, 4))) - 1));
}

fn $name_block(fetch: Fetch) -> Block {
  if (LAYOUT$number == ALONG_DEPTH) { return masked(transposed(fetch.values), fetch.mask); }
  return masked(fetch.values, fetch.mask);
}
