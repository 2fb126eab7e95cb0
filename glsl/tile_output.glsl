// The outputs of a shader that draws a tile of TILE_ROWS texels, one to each render target.
layout(location = 0) out uvec4 results[TILE_ROWS];

// GLSL ES allows only constant indices into outputs.
void write_tile(V row0, V row1, V row2, V row3, V row4, V row5, V row6, V row7) {
  results[0] = to_bits(row0);
#if TILE_ROWS >= 2
  results[1] = to_bits(row1);
#endif
#if TILE_ROWS >= 4
  results[2] = to_bits(row2);
  results[3] = to_bits(row3);
#endif
#if TILE_ROWS == 8
  results[4] = to_bits(row4);
  results[5] = to_bits(row5);
  results[6] = to_bits(row6);
  results[7] = to_bits(row7);
#endif
}
