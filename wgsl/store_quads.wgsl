// Writes to a buffer of 32-bit elements, a whole aligned quad at a time.
fn store$buffer(i: u32, bits: u32) { buffer$buffer[i >> 2][i & 3] = bits; }

fn store_each$buffer(i: vec4u, bits: vec4u, live: vec4<bool>) {
  if (live.x) { buffer$buffer[i.x >> 2] = bits; }
}
