// Between an element's bits and its value. 8- and 16-bit elements are packed into words, the first in the lowest bits.

fn decode_uint32(bits: u32) -> u32 { return bits; }
fn decode_int32(bits: u32) -> i32 { return i32(bits); }
fn decode_int16(bits: u32) -> i32 { return i32(bits << 16) >> 16; }
fn decode_int8(bits: u32) -> i32 { return i32(bits << 24) >> 24; }
fn decode_float32(bits: u32) -> f32 { return bitcast<f32>(bits); }
fn decode_bfloat16(bits: u32) -> f32 { return bitcast<f32>(bits << 16); }

// By hand, because the built-in conversions may flush subnormals and round either way.
fn decode_float16(bits: u32) -> f32 {
  let magnitude = bits & 0x7fffu;
  let normal = (magnitude << 13) + select(0x70000000u, 0x38000000u, magnitude < 0x7c00u);
  let subnormal = bitcast<u32>(f32(magnitude) * 0x1p-24);
  return bitcast<f32>(select(normal, subnormal, magnitude < 0x400u) | ((bits & 0x8000u) << 16));
}

fn encode_float16(value: f32) -> u32 {
  let bits = bitcast<u32>(value);
  let magnitude = bits & 0x7fffffffu;
  var half = (magnitude - 0x38000000u + 0xfffu + ((magnitude >> 13) & 1u)) >> 13;
  if (magnitude < 0x38800000u) { half = u32(round(bitcast<f32>(magnitude) * 0x1p24)); }
  if (magnitude >= 0x47800000u) { half = select(0x7c00u, 0x7e00u, magnitude > 0x7f800000u); }
  return half | ((bits >> 16) & 0x8000u);
}

fn encode_bfloat16(value: f32) -> u32 {
  let bits = bitcast<u32>(value);
  return select((bits + 0x7fffu + ((bits >> 16) & 1u)) >> 16, 0x7fc0u, (bits & 0x7fffffffu) > 0x7f800000u);
}

fn encode_float32(value: f32) -> u32 { return bitcast<u32>(value); }

// A negative float wraps, where `u32` would give 0.
fn wrap_to_integer(value: f32) -> u32 { return select(u32(value), u32(i32(value)), value < 0); }

// Element `i` of a buffer, from the word that holds it.
fn unpack(word: u32, i: u32, bits: u32) -> u32 { return (word >> (i * bits)) & ((1u << bits) - 1); }
fn unpack_halves(words: vec2u) -> vec4u { return (words.xxyy >> vec4(0u, 16, 0, 16)) & vec4(0xffffu); }
fn unpack_bytes(word: u32) -> vec4u { return (vec4(word) >> vec4(0u, 8, 16, 24)) & vec4(0xffu); }
