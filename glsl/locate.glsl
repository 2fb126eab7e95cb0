// Follows an access plan backwards, from elements of the output's storage to each operand's offsets.
// Returns which of the elements belong to the output view.
bvec4 locate(ivec4 elements, out ivec4 offsets[OPERANDS]) {
  ivec4 rest = elements - OUT_OFFSET;
  bvec4 inside = greaterThanEqual(rest, ivec4(0));
  for (int i = 0; i < OPERANDS; ++i) offsets[i] = ivec4(0);
  for (int d = 0; d < RANK; ++d) {
    int stride = OUT_STRIDES(d);
    // Where rows start on texel boundaries, one division serves all four lanes.
    ivec4 position = stride == 1 ? rest : ROWS_ALIGNED == 1 ? ivec4(rest.x / stride) : rest / stride;
    rest -= position * stride;
    inside = both(inside, lessThan(position, ivec4(SHAPE(d))));
    for (int i = 0; i < OPERANDS; ++i) offsets[i] += position * STRIDES(i * MAX_RANK + d);
  }
  return both(inside, equal(rest, ivec4(0)));
}
