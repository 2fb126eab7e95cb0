// The functions that read an operand. Indices count elements from the start of its view. WebGPU makes a read outside a
// buffer harmless, so kernels read first and discard afterwards, which keeps branches from delaying their loads.
fn $name(i: i32) -> $type { return $type($decode($name_load(u32(args.$name_offset + i)))); }

// For an operand in quads, the four indices must be one aligned quad.
fn $name_at(i: vec4i) -> vec4<$type> {
  if (!$is_in_quads) { return vec4($name(i.x), $name(i.y), $name(i.z), $name(i.w)); }
  let bits = $name_load_quad(u32(args.$name_offset + i.x) >> 2);
  return vec4<$type>(vec4($decode(bits.x), $decode(bits.y), $decode(bits.z), $decode(bits.w)));
}
