// Writes to a buffer of 32-bit elements.
fn store$buffer(i: u32, bits: u32) { buffer$buffer[i] = bits; }

fn store_each$buffer(i: vec4u, bits: vec4u, live: vec4<bool>) {
  if (live.x) { buffer$buffer[i.x] = bits.x; }
  if (live.y) { buffer$buffer[i.y] = bits.y; }
  if (live.z) { buffer$buffer[i.z] = bits.z; }
  if (live.w) { buffer$buffer[i.w] = bits.w; }
}
