// Starts every fragment shader. The generator has defined:
//   V, S       the vector and scalar types that the shader computes in
//   FLOATING   whether those are floats
//   UPPER_CASE names for the sizes and values that the shader was given
// Texel t of a texture holds the bits of elements 4t to 4t + 3, in rows of 2^shift texels.
//
// All shaders keep to a subset of GLSL that phones' drivers get right. test/support/glsl-subset.js lists its rules.

const ivec4 LANES = ivec4(0, 1, 2, 3);

ivec2 texel_position(int texel, int shift) { return ivec2(texel & ((1 << shift) - 1), texel >> shift); }

// The coordinate is never NaN. But ANGLE compiles a shader for Metal with fast math, which ignores infinities and NaN,
// unless the shader calls `isnan` or `isinf`. Every `main` comes through here.
ivec2 fragment_position() { return isnan(gl_FragCoord.x) ? ivec2(0) : ivec2(gl_FragCoord.xy); }

// The four elements that this fragment writes.
ivec4 output_elements(int shift) {
  ivec2 fragment = fragment_position();
  return 4 * ((fragment.y << shift) + fragment.x) + LANES;
}

uint lane_of(uvec4 texel, int element) {
  uvec2 pair = (element & 2) == 0 ? texel.xy : texel.zw;
  return (element & 1) == 0 ? pair.x : pair.y;
}

bvec4 both(bvec4 a, bvec4 b) { return bvec4(a.x && b.x, a.y && b.y, a.z && b.z, a.w && b.w); }
bvec4 either(bvec4 a, bvec4 b) { return bvec4(a.x || b.x, a.y || b.y, a.z || b.z, a.w || b.w); }

// These use no arithmetic, so a NaN or an infinity on the side not chosen does no harm.
#define SELECT_LANES c.x ? a.x : b.x, c.y ? a.y : b.y, c.z ? a.z : b.z, c.w ? a.w : b.w
vec4 select(bvec4 c, vec4 a, vec4 b) { return vec4(SELECT_LANES); }
uvec4 select(bvec4 c, uvec4 a, uvec4 b) { return uvec4(SELECT_LANES); }
ivec4 select(bvec4 c, ivec4 a, ivec4 b) { return ivec4(SELECT_LANES); }

// A compiler may assume that NaN never occurs, so NaN is recognised by its bits, and every comparison tests for it.
#if FLOATING
uvec4 magnitude_bits(V a) { return floatBitsToUint(a) & 0x7fffffffu; }
bvec4 is_nan(V a) { return greaterThan(magnitude_bits(a), uvec4(0x7f800000u)); }
bvec4 nonzero(V a) { return notEqual(magnitude_bits(a), uvec4(0)); }
uvec4 to_bits(V a) { return floatBitsToUint(a); }
V from_bits(uvec4 a) { return uintBitsToFloat(a); }
#else
bvec4 is_nan(V a) { return bvec4(false); }
bvec4 nonzero(V a) { return notEqual(a, V(0)); }
uvec4 to_bits(V a) { return uvec4(a); }
V from_bits(uvec4 a) { return V(a); }
#endif

bvec4 ordered(V a, V b) { return not(either(is_nan(a), is_nan(b))); }
bvec4 same(V a, V b) { return both(ordered(a, b), equal(a, b)); }
bvec4 less(V a, V b) { return both(ordered(a, b), lessThan(a, b)); }
bvec4 at_most(V a, V b) { return both(ordered(a, b), lessThanEqual(a, b)); }
V larger(V a, V b) { return select(either(less(b, a), is_nan(a)), a, b); }
V smaller(V a, V b) { return select(either(less(a, b), is_nan(a)), a, b); }
V add(V a, V b) { return a + b; }
V multiply(V a, V b) { return a * b; }
V replace(V a, V b) { return b; }
