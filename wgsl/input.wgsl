// The functions that read an operand. Indices count elements from the start of its view.
fn $name(i: i32) -> $type { return $type($decode($name_load(u32(args.$name_offset + i)))); }
fn $name_at(i: vec4i) -> vec4<$type> { return vec4($name(i.x), $name(i.y), $name(i.z), $name(i.w)); }

// Four adjacent elements, from a multiple of four in the buffer.
fn $name_quad(i: i32) -> vec4<$type> {
  let bits = $name_load_quad(u32(args.$name_offset + i) >> 2);
  return vec4<$type>(vec4($decode(bits.x), $decode(bits.y), $decode(bits.z), $decode(bits.w)));
}
