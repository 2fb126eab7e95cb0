// Stands once for each input, with its name, vector type and decoder in place of the $ words.

#if $tiled
// What contraction.glsl wrote: a virtual matrix with rows of 2^shift texels, row r of each tile in layer r.
uniform usampler2DArray $name_texture;
uvec4 $name_bits(int texel) {
  ivec2 at = texel_position(texel, $NAME_SHIFT);
  int tile = at.y / TILE_ROWS;
  int y = tile / $NAME_FOLD;
  return texelFetch($name_texture, ivec3((tile - y * $NAME_FOLD) * $NAME_COLUMNS + at.x, y, at.y % TILE_ROWS), 0);
}
#else
uniform usampler2D $name_texture;
uvec4 $name_bits(int texel) { return texelFetch($name_texture, texel_position(texel, $NAME_SHIFT), 0); }
#endif

// A texel of the storage, whatever the view's offset.
$type $name_texel(int texel) { return $type($decode($name_bits(texel))); }

// Any four elements, counted from the view's offset. Neighbours cost a single fetch.
$type $name(ivec4 elements) {
  ivec4 texels = (elements + $NAME_OFFSET) >> 2;
  ivec4 lanes = (elements + $NAME_OFFSET) & 3;
  uvec4 bits = $name_bits(texels.x);
  if (texels != texels.xxxx) {
    bits = uvec4(bits[lanes.x], $name_bits(texels.y)[lanes.y], $name_bits(texels.z)[lanes.z], $name_bits(texels.w)[lanes.w]);
  } else if (lanes != LANES) {
    bits = uvec4(bits[lanes.x], bits[lanes.y], bits[lanes.z], bits[lanes.w]);
  }
  return $type($decode(bits));
}
