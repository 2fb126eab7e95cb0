// The functions that read one input. The generator copies this file for each input, and replaces the $ words with the
// input's name, vector type, decoder and arguments.
#define $NAME_OFFSET $offset

#if $tiled
// What contraction.glsl wrote: a virtual matrix with rows of 2^shift texels, row r of each tile in layer r.
uniform usampler2DArray $name_texture;
uvec4 $name_bits(int texel) {
  ivec2 at = texel_position(texel, $shift);
  int tile = at.y / TILE_ROWS;
  int y = tile / $fold;
  return texelFetch($name_texture, ivec3((tile - y * $fold) * $columns + at.x, y, at.y % TILE_ROWS), 0);
}
#else
uniform usampler2D $name_texture;
uvec4 $name_bits(int texel) { return texelFetch($name_texture, texel_position(texel, $shift), 0); }
#endif

// A texel of the storage, whatever the view's offset.
$type $name_texel(int texel) { return $type($decode($name_bits(texel))); }

// Any four elements, counted from the view's offset. Neighbours cost a single fetch. Where the caller knows that they
// are a whole texel, the rest of the code drops out, and with it most of the time that a shader takes to compile.
$type $name(ivec4 elements, bool is_texel) {
  ivec4 texels = (elements + $NAME_OFFSET) >> 2;
  uvec4 bits = $name_bits(texels.x);
  if (!is_texel) {
    uvec4 y = bits, z = bits, w = bits;
    if (texels != texels.xxxx) {
      y = $name_bits(texels.y);
      z = $name_bits(texels.z);
      w = $name_bits(texels.w);
    }
    ivec4 lanes = elements + $NAME_OFFSET;
    bits = uvec4(lane_of(bits, lanes.x), lane_of(y, lanes.y), lane_of(z, lanes.z), lane_of(w, lanes.w));
  }
  return $type($decode(bits));
}

$type $name(ivec4 elements) { return $name(elements, false); }
