// Matrix products and convolutions. A fragment computes TILE_ROWS rows by 4 columns, a row to each render target, so
// that every texel it fetches is used several times. The "lanes" of an operand are A's rows or B's columns.
//
// Each step multiplies 4 × 4 blocks. A block is four separate vectors, because some drivers mishandle structs and
// arrays of them: a0 to a7 are rows of A at four depths, and b0 to b3 are depths of B at four columns.

void transpose_block(inout V v0, inout V v1, inout V v2, inout V v3) {
  V x = V(v0.x, v1.x, v2.x, v3.x);
  V y = V(v0.y, v1.y, v2.y, v3.y);
  V z = V(v0.z, v1.z, v2.z, v3.z);
  v3 = V(v0.w, v1.w, v2.w, v3.w);
  v0 = x;
  v1 = y;
  v2 = z;
}

// `rows`, `depth` and A_STEP count texels, or elements if A is SCATTERED. `k` counts elements.
void load_a(ivec4 rows, int depth, int k, out V a0, out V a1, out V a2, out V a3) {
  ivec4 depths = depth + (k + LANES) * A_STEP;
  if (A_LAYOUT == SCATTERED) {
    a0 = a(rows.x + depths);
    a1 = a(rows.y + depths);
    a2 = a(rows.z + depths);
    a3 = a(rows.w + depths);
  } else {
    ivec4 texels = A_LAYOUT == ALONG_DEPTH ? rows + depth + (k >> 2) : rows.x + depths;
    a0 = a_texel(texels.x);
    a1 = a_texel(texels.y);
    a2 = a_texel(texels.z);
    a3 = a_texel(texels.w);
    if (A_LAYOUT == ALONG_LANES) transpose_block(a0, a1, a2, a3);
  }
}

void load_b(ivec4 columns, int depth, int k, out V b0, out V b1, out V b2, out V b3) {
  ivec4 texels = B_LAYOUT == ALONG_DEPTH ? columns + depth + (k >> 2) : columns.x + depth + (k + LANES) * B_STEP;
  b0 = b_texel(texels.x);
  b1 = b_texel(texels.y);
  b2 = b_texel(texels.z);
  b3 = b_texel(texels.w);
  if (B_LAYOUT == ALONG_DEPTH) transpose_block(b0, b1, b2, b3);
}

// What lies past the end of a run may be anything, even NaN, so both operands are zeroed beyond `count` depths.
void mask_a(int count, inout V a0, inout V a1, inout V a2, inout V a3) {
  bvec4 kept = lessThan(LANES, ivec4(count));
  a0 = select(kept, a0, V(0));
  a1 = select(kept, a1, V(0));
  a2 = select(kept, a2, V(0));
  a3 = select(kept, a3, V(0));
}

void mask_b(int count, inout V b1, inout V b2, inout V b3) {
  if (count < 2) b1 = V(0);
  if (count < 3) b2 = V(0);
  b3 = V(0);
}

V accumulate(V sum, V row, V b0, V b1, V b2, V b3) { return sum + row.x * b0 + row.y * b1 + row.z * b2 + row.w * b3; }

// The offsets in A of four rows.
ivec4 locate_rows(ivec4 rows, int start) {
  ivec4 offsets = ivec4(0);
  for (int d = ROW_RANK - 1; d > 0; --d) {
    ivec4 rest = rows / ROW_SHAPE(d);
    offsets += (rows - rest * ROW_SHAPE(d)) * A_ROW_STRIDES(d);
    rows = rest;
  }
  offsets += rows * A_ROW_STRIDES(0) + start;
  return A_LAYOUT == SCATTERED ? offsets : (offsets + A_OFFSET) >> 2;
}

// The offsets in A and B of a position among the batch dimensions, or among the depth dimensions outside the runs.
ivec2 locate_outer(int index, int first_dim, int last_dim) {
  ivec2 offsets = ivec2(0);
  for (int d = last_dim; d >= first_dim; --d) {
    int rest = index / OUTER_SHAPE(d);
    offsets += (index - rest * OUTER_SHAPE(d)) * ivec2(A_OUTER_STRIDES(d), B_OUTER_STRIDES(d));
    index = rest;
  }
  return offsets;
}

void main() {
  ivec2 fragment = fragment_position();
  int fold = fragment.x / COLUMNS;
  int column = 4 * (fragment.x - fold * COLUMNS);
  int tile = fragment.y * FOLD + fold;
  int batch = tile / TILES;
  int row = (tile - batch * TILES) * TILE_ROWS;

  ivec2 start = locate_outer(batch, 0, BATCH_RANK - 1);
  ivec4 columns = (B_OFFSET + start.y + (column + LANES) * B_COLUMN_STRIDE) >> 2;
  ivec4 upper_rows = locate_rows(row + LANES, start.x);
  ivec4 lower_rows = locate_rows(row + 4 + LANES, start.x);
  V sum0 = V(0), sum1 = V(0), sum2 = V(0), sum3 = V(0), sum4 = V(0), sum5 = V(0), sum6 = V(0), sum7 = V(0);

  for (int run = 0; run < RUNS; ++run) {
    ivec2 depth = locate_outer(run, BATCH_RANK, OUTER_RANK - 1) >> ivec2(A_LAYOUT == SCATTERED ? 0 : 2, 2);
    for (int k = 0; k < RUN_LENGTH; k += 4) {
      V a0, a1, a2, a3, a4 = V(0), a5 = V(0), a6 = V(0), a7 = V(0);
      load_a(upper_rows, depth.x, k, a0, a1, a2, a3);
      if (TILE_ROWS == 8) load_a(lower_rows, depth.x, k, a4, a5, a6, a7);
      if (TILE_ROWS < 4 && A_LAYOUT == ALONG_LANES) {
        // A texel holds four rows, and a short tile may start at any of them.
        if ((row & 2) != 0) {
          a0 = a2;
          a1 = a3;
        }
        if ((row & 1) != 0) a0 = a1;
      }

      for (int tap = 0; tap < TAPS; ++tap) {
        if (tap > 0) {
          // A convolution's next tap sees the same rows of A moved up by one, so only the last is new.
          int next_row = (TILE_ROWS - 1 + tap) * (upper_rows.y - upper_rows.x);
          V next = a_texel(upper_rows.x + next_row + depth.x + (k >> 2));
          a0 = a1;
          a1 = TILE_ROWS == 2 ? next : a2;
          a2 = a3;
          a3 = TILE_ROWS == 4 ? next : a4;
          a4 = a5;
          a5 = a6;
          a6 = a7;
          a7 = next;
        }
        V b0, b1, b2, b3;
        load_b(columns, depth.y + tap * B_TAP_TEXELS, k, b0, b1, b2, b3);
        if ((RUN_LENGTH & 3) != 0 && k + 4 > RUN_LENGTH) {
          mask_a(RUN_LENGTH & 3, a0, a1, a2, a3);
          mask_a(RUN_LENGTH & 3, a4, a5, a6, a7);
          mask_b(RUN_LENGTH & 3, b1, b2, b3);
        }
        sum0 = accumulate(sum0, a0, b0, b1, b2, b3);
        if (TILE_ROWS >= 2) sum1 = accumulate(sum1, a1, b0, b1, b2, b3);
        if (TILE_ROWS >= 4) {
          sum2 = accumulate(sum2, a2, b0, b1, b2, b3);
          sum3 = accumulate(sum3, a3, b0, b1, b2, b3);
        }
        if (TILE_ROWS == 8) {
          sum4 = accumulate(sum4, a4, b0, b1, b2, b3);
          sum5 = accumulate(sum5, a5, b0, b1, b2, b3);
          sum6 = accumulate(sum6, a6, b0, b1, b2, b3);
          sum7 = accumulate(sum7, a7, b0, b1, b2, b3);
        }
      }
    }
  }
  write_tile(sum0, sum1, sum2, sum3, sum4, sum5, sum6, sum7);
}
