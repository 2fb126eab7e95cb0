// The moments of each CHUNK of the middle dimension of [outer, SIZE, INNER], giving [outer, CHUNKS, INNER] texels. Each
// holds the fields of the `Moments` command: (mean, residual, squares, scale).
// If MERGES, the source is such texels itself, each standing for SPAN of the TOTAL values.
out uvec4 result;

// Each lane of these vectors summarises every fourth item. Means are counted from `shift`.
V count, mean, squares, peak;
float shift;

// Adds `weight` values, whose mean is `offset`, to each lane. This is Welford's update.
void add_values(V weight, V offset) {
#if CENTRED
  V gap = select(nonzero(weight), offset - mean, V(0));
  V share = weight / max(count + weight, 1.0);
  squares += gap * gap * (count * share);
  mean += gap * share;
  count += weight;
#else
  squares += select(nonzero(weight), offset * offset, V(0));
#endif
}

// Reads the items from `start`, which is item `first` of the middle dimension, and multiplies them by `scale`.
void accumulate(int start, int first, int items, float scale) {
  count = mean = squares = peak = V(0);
  for (int i = 0; i < items; i += 4) {
    bvec4 exists = lessThan(i + LANES, ivec4(items));
    ivec4 at = start + (i + LANES) * INNER;
#if MERGES
    V item_scale = source(4 * at + 3);
    V item_squares = select(exists, source(4 * at + 2), V(0));
    V ratio = select(exists, scale / item_scale, V(0));
    V item_mean = select(exists, source(4 * at), V(0));
    V value = no_reassociation(item_mean * ratio);
    V residual = source(4 * at + 1) * ratio;
    V weight = select(exists, V(min(TOTAL - (first + i + LANES) * SPAN, SPAN)), V(0));
    squares += no_reassociation(item_squares * ratio) * ratio;
    peak = max(peak, max(abs(item_mean), sqrt(item_squares)) * ratio);
#else
    V value = no_reassociation(select(exists, source(at, WHOLE_TEXELS == 1), V(0)) * scale);
    V residual = V(0);
    V weight = V(exists);
    peak = max(peak, abs(value));
#endif
    if (i == 0) shift = CENTRED == 1 ? value.x : 0.0;
    add_values(weight, no_reassociation(value - shift) + residual);
  }
}

float sum_of(V lanes) { return (lanes.x + lanes.y) + (lanes.z + lanes.w); }

void main() {
  int texel = output_elements(OUT_SHIFT).x >> 2;
  int row = texel / INNER;
  int outer = row / CHUNKS;
  int first = (row - outer * CHUNKS) * CHUNK;
  int start = (outer * SIZE + first) * INNER + texel - row * INNER;

  float scale = 1.0, offset = 0.0, total = 0.0;
  // The second attempt is only for squares that overflow or underflow.
  for (int attempt = 0; attempt < 2; ++attempt) {
    accumulate(start, first, min(SIZE - first, CHUNK), scale);
    offset = sum_of(count * mean) / max(sum_of(count), 1.0);
    total = sum_of(squares + count * (mean - offset) * (mean - offset));
    // By exponents, where NaN and infinity are the largest.
    int total_exponent = int(magnitude_bits(V(total)).x >> 23) - 127;
    uint peak_bits = floatBitsToUint(max(max(peak.x, peak.y), max(peak.z, peak.w))) & 0x7fffffffu;
    int peak_exponent = clamp(int(peak_bits >> 23) - 127, -LARGEST_SHIFT, LARGEST_SHIFT);
    bool is_tiny = SCALES_UP == 1 && total_exponent < -80 && peak_exponent < 0 && peak_bits != 0u;
    if (attempt == 1 || (total_exponent < 80 && !is_tiny)) break;
    scale = intBitsToFloat((127 - peak_exponent) << 23);
  }
  V rounded = no_reassociation(V(shift + offset));
  result = floatBitsToUint(vec4(rounded.x, no_reassociation(shift - rounded).x + offset, total, scale));
}
