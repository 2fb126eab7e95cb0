// Follows an access plan backwards, from four elements of the output's storage to each operand's entry in `offsets`.
// Returns which of the elements belong to the output view.
// The generator supplies `offsets`, and the functions that clear all of them and advance them along a dimension.
bvec4 locate(ivec4 elements) {
  ivec4 rest = elements - OUT_OFFSET;
  bvec4 inside = greaterThanEqual(rest, ivec4(0));
  clear_offsets();
  for (int d = 0; d < RANK; ++d) {
    int stride = OUT_STRIDES(d);
    // Where rows start on texel boundaries, one division serves all four lanes.
    ivec4 position = stride == 1 ? rest : ROWS_ALIGNED == 1 ? ivec4(rest.x / stride) : rest / stride;
    rest -= position * stride;
    inside = both(inside, lessThan(position, ivec4(SHAPE(d))));
    advance_offsets(position, d);
  }
  return both(inside, equal(rest, ivec4(0)));
}
