// Between a texel's bits and values. Integers of every width are held in 32 bits, already wrapped to their dtype.

vec4 decode_float32(uvec4 bits) { return uintBitsToFloat(bits); }
uvec4 decode_uint32(uvec4 bits) { return bits; }
ivec4 decode_int32(uvec4 bits) { return ivec4(bits); }

// By hand, because the built-in conversions may flush subnormals and round either way.
vec4 decode_float16(uvec4 bits) {
  uvec4 magnitude = bits & 0x7fffu;
  uvec4 rebias = select(lessThan(magnitude, uvec4(0x7c00u)), uvec4(0x38000000u), uvec4(0x70000000u));
  uvec4 subnormal = floatBitsToUint(vec4(magnitude) / 16777216.0);
  uvec4 value = select(lessThan(magnitude, uvec4(0x400u)), subnormal, (magnitude << 13) + rebias);
  return uintBitsToFloat(value | ((bits & 0x8000u) << 16));
}

uvec4 to_half(vec4 value) {
  uvec4 bits = floatBitsToUint(value);
  uvec4 magnitude = bits & 0x7fffffffu;
  uvec4 normal = (magnitude - 0x38000000u + 0xfffu + ((magnitude >> 13) & 1u)) >> 13;
  uvec4 subnormal = uvec4(roundEven(uintBitsToFloat(magnitude) * 16777216.0));
  uvec4 beyond = select(greaterThan(magnitude, uvec4(0x7f800000u)), uvec4(0x7e00u), uvec4(0x7c00u));
  uvec4 finite = select(lessThan(magnitude, uvec4(0x38800000u)), subnormal, normal);
  return select(lessThan(magnitude, uvec4(0x47800000u)), finite, beyond) | ((bits >> 16) & 0x8000u);
}

uvec4 encode_float32(V a) { return floatBitsToUint(vec4(a)); }
uvec4 encode_float16(V a) { return to_half(vec4(a)); }
vec4 decode_bfloat16(uvec4 bits) { return uintBitsToFloat(bits << 16); }
uvec4 encode_bfloat16(V a) {
  uvec4 bits = floatBitsToUint(vec4(a));
  uvec4 rounded = (bits + 0x7fffu + ((bits >> 16) & 1u)) >> 16;
  return select(greaterThan(bits & 0x7fffffffu, uvec4(0x7f800000u)), uvec4(0x7fc0u), rounded);
}
uvec4 encode_bool(V a) { return uvec4(nonzero(a)); }
#if FLOATING
// Converting a negative float to unsigned is undefined.
uvec4 encode_uint32(V a) { return select(lessThan(a, V(0)), uvec4(ivec4(a)), uvec4(a)); }
#else
uvec4 encode_uint32(V a) { return uvec4(a); }
#endif
uvec4 encode_int64(V a) { return encode_uint32(a); }
uvec4 encode_int32(V a) { return encode_uint32(a); }
uvec4 encode_uint16(V a) { return encode_uint32(a) & 0xffffu; }
uvec4 encode_uint8(V a) { return encode_uint32(a) & 0xffu; }
uvec4 encode_int16(V a) { return (encode_uint16(a) ^ 0x8000u) - 0x8000u; }
uvec4 encode_int8(V a) { return (encode_uint8(a) ^ 0x80u) - 0x80u; }
