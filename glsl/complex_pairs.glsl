// Complex numbers as real pairs, two to a texel.

// Number `index` of an input whose offset is even.
#define PAIR(fetch, offset, index) pair_of(fetch((offset / 2 + (index)) >> 1), offset / 2 + (index))
vec2 pair_of(vec4 texel, int index) { return (index & 1) == 0 ? texel.xy : texel.zw; }

vec2 times(vec2 a, vec2 b) { return vec2(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
vec2 conjugate(vec2 a) { return vec2(a.x, -a.y); }
// A table's entry for the direction of the transform.
vec2 directed(vec2 a) { return INVERSE == 1 ? conjugate(a) : a; }
