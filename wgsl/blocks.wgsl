// What the kernels of products share. They read both operands in blocks of four depths by four lanes, where a lane is a
// row of A or a column of B.

// A vector of lanes for each depth. In a block of sums, a vector of columns for each row.
alias Block = array<V4, 4>;

// The offsets of four lanes. For a convolution's windows, also the image coordinates of their corners.
struct Lanes { offsets: vec4i, y: vec4i, x: vec4i }

// A block as it was read, with a bit for each element that counts. Using a loaded value waits for it, so all work on the
// values is left until they are needed.
struct Fetch { values: Block, mask: u32 }

fn mask_of(lanes: vec4<bool>) -> u32 { return dot(vec4u(lanes), vec4(1u, 2, 4, 8)); }
fn masked_lanes(lanes: V4, mask: u32) -> V4 { return select(V4(), lanes, (vec4(mask) & vec4(1u, 2, 4, 8)) != vec4u()); }

fn masked(m: Block, mask: u32) -> Block {
  if (mask == 0xffff) { return m; }
  return Block(masked_lanes(m[0], mask), masked_lanes(m[1], mask >> 4), masked_lanes(m[2], mask >> 8),
               masked_lanes(m[3], mask >> 12));
}

// Which way an operand's aligned quads run, if it has any. A scattered operand is read an element at a time.
const ALONG_DEPTH = 0;
const ALONG_LANES = 1;
const SCATTERED = 2;

fn transposed(m: Block) -> Block {
  return Block(V4(m[0].x, m[1].x, m[2].x, m[3].x), V4(m[0].y, m[1].y, m[2].y, m[3].y),
               V4(m[0].z, m[1].z, m[2].z, m[3].z), V4(m[0].w, m[1].w, m[2].w, m[3].w));
}

// An integer B has a zero point for each column. Past the end of the depth, A's zeros cancel what this leaves.
fn zero_points(first_column: i32) -> V4 {
  return b_zero_point_at(min(first_column + LANES, vec4(args.columns - 1)) * args.b_zero_point_stride);
}

fn less_zero_points(m: Block, zero: V4) -> Block { return Block(m[0] - zero, m[1] - zero, m[2] - zero, m[3] - zero); }

// One tile of the product. Split-K cuts the depth into parts, whose results are stacked like batches.
struct Task { first_line: i32, batch: vec3i, row: i32, column: i32, begin: i32, end: i32 }

fn task_of(index: i32, tile_rows: i32, tile_columns: i32) -> Task {
  let across = (args.columns + tile_columns - 1) / tile_columns;
  let down = (args.rows + tile_rows - 1) / tile_rows;
  let matrix = index / across / down;
  let begin = matrix / args.batches * args.part_depth;
  return Task(matrix * args.rows, locate(args.batch_axes, matrix % args.batches), index / across % down * tile_rows,
              index % across * tile_columns, begin, min(begin + args.part_depth, args.depth));
}
