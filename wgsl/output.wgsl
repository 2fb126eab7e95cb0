// The functions that write an operand.
fn $name_bits(value: $type) -> u32 { return $encode; }
fn set_$name(i: i32, value: $type) { store$buffer(u32(args.$name_offset + i), $name_bits(value)); }

fn set_$name_at(i: vec4i, values: vec4<$type>, live: vec4<bool>) {
  let bits = vec4($name_bits(values.x), $name_bits(values.y), $name_bits(values.z), $name_bits(values.w));
  store_each$buffer(vec4u(args.$name_offset + i), bits, live);
}
