// Matrix products and convolutions. A fragment computes TILE_ROWS rows by 4 columns, a row to each render target, so
// that every texel it fetches is used several times. A's rows and B's columns are both "lanes" here.
layout(location = 0) out uvec4 results[TILE_ROWS];

// Four lanes at four depths: `at[lane][depth]` for A, and `at[depth][lane]` for B, as the products want them.
struct Square {
  V at[4];
};

Square transposed(Square s) {
  return Square(V[4](V(s.at[0].x, s.at[1].x, s.at[2].x, s.at[3].x), V(s.at[0].y, s.at[1].y, s.at[2].y, s.at[3].y),
                     V(s.at[0].z, s.at[1].z, s.at[2].z, s.at[3].z), V(s.at[0].w, s.at[1].w, s.at[2].w, s.at[3].w)));
}

Square a_texels(ivec4 t) { return Square(V[4](a_texel(t.x), a_texel(t.y), a_texel(t.z), a_texel(t.w))); }
Square b_texels(ivec4 t) { return Square(V[4](b_texel(t.x), b_texel(t.y), b_texel(t.z), b_texel(t.w))); }

// `lanes` are in texels, unless the operand is SCATTERED; so are `depth` and the steps, but for a step of one element.
Square load_a(ivec4 lanes, int depth, int k) {
  if (A_LAYOUT == ALONG_DEPTH) return a_texels(lanes + depth + (k >> 2));
  if (A_LAYOUT == ALONG_LANES) return transposed(a_texels(lanes.x + depth + (k + LANES) * A_STEP));
  ivec4 depths = depth + (k + LANES) * A_STEP;
  return Square(V[4](a(lanes.x + depths), a(lanes.y + depths), a(lanes.z + depths), a(lanes.w + depths)));
}

Square load_b(ivec4 lanes, int depth, int k) {
  if (B_LAYOUT == ALONG_DEPTH) return transposed(b_texels(lanes + depth + (k >> 2)));
  return b_texels(lanes.x + depth + (k + LANES) * B_STEP);
}

// What lies past the end of a run may be anything, even NaN, so both operands are cleared there.
Square clear_a(Square s, int count) {
  bvec4 kept = lessThan(LANES, ivec4(count));
  return Square(V[4](select(kept, s.at[0], V(0)), select(kept, s.at[1], V(0)), select(kept, s.at[2], V(0)),
                     select(kept, s.at[3], V(0))));
}

Square clear_b(Square s, int count) {
  return Square(V[4](s.at[0], count > 1 ? s.at[1] : V(0), count > 2 ? s.at[2] : V(0), V(0)));
}

// The rows of A that a convolution's next tap sees.
Square slid(Square s, V next) { return Square(V[4](s.at[1], s.at[2], s.at[3], next)); }

V add_row(V sum, V a, Square b) { return sum + a.x * b.at[0] + a.y * b.at[1] + a.z * b.at[2] + a.w * b.at[3]; }

Square add_product(Square sums, Square a, Square b) {
  return Square(V[4](add_row(sums.at[0], a.at[0], b), add_row(sums.at[1], a.at[1], b),
                     add_row(sums.at[2], a.at[2], b), add_row(sums.at[3], a.at[3], b)));
}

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
  int fold = int(gl_FragCoord.x) / COLUMNS;
  int column = 4 * (int(gl_FragCoord.x) - fold * COLUMNS);
  int tile = int(gl_FragCoord.y) * FOLD + fold;
  int batch = tile / TILES;
  int row = (tile - batch * TILES) * TILE_ROWS;

  ivec2 start = locate_outer(batch, 0, BATCH_RANK - 1);
  ivec4 columns = (B_OFFSET + start.y + (column + LANES) * B_COLUMN_STRIDE) >> 2;
  ivec4 upper_rows = locate_rows(row + LANES, start.x);
  ivec4 lower_rows = locate_rows(row + 4 + LANES, start.x);
  Square upper = Square(V[4](V(0), V(0), V(0), V(0)));
  Square lower = upper;

  for (int run = 0; run < RUNS; ++run) {
    ivec2 depth = locate_outer(run, BATCH_RANK, OUTER_RANK - 1) >> ivec2(A_LAYOUT == SCATTERED ? 0 : 2, 2);
    for (int k = 0; k < RUN_LENGTH; k += 4) {
      Square upper_a = load_a(upper_rows, depth.x, k);
      Square lower_a = load_a(lower_rows, depth.x, k);
      for (int tap = 0; tap < TAPS; ++tap) {
        if (tap > 0) {
          int next_row = (TILE_ROWS - 1 + tap) * (upper_rows.y - upper_rows.x);
          V next = a_texel(upper_rows.x + next_row + depth.x + (k >> 2));
          upper_a = slid(upper_a, TILE_ROWS == 8 ? lower_a.at[0] : next);
          lower_a = slid(lower_a, next);
        }
        Square right = load_b(columns, depth.y + tap * B_TAP_TEXELS, k);
        if ((RUN_LENGTH & 3) != 0 && k + 4 > RUN_LENGTH) {
          upper_a = clear_a(upper_a, RUN_LENGTH & 3);
          lower_a = clear_a(lower_a, RUN_LENGTH & 3);
          right = clear_b(right, RUN_LENGTH & 3);
        }
        upper = add_product(upper, upper_a, right);
        if (TILE_ROWS == 8) lower = add_product(lower, lower_a, right);
      }
    }
  }

  results[0] = to_bits(upper.at[0]);
  results[1] = to_bits(upper.at[1]);
  results[2] = to_bits(upper.at[2]);
  results[3] = to_bits(upper.at[3]);
#if TILE_ROWS == 8
  results[4] = to_bits(lower.at[0]);
  results[5] = to_bits(lower.at[1]);
  results[6] = to_bits(lower.at[2]);
  results[7] = to_bits(lower.at[3]);
#endif
}
