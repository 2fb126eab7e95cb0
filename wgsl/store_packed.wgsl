// Writes to a buffer of 8- or 16-bit elements. Other threads may be writing the rest of the word, so it takes atomics.
fn store$buffer(i: u32, bits: u32) {
  let mask = ((1u << $bits) - 1) << (i * $bits);
  atomicAnd(&buffer$buffer[i / (32 / $bits)], ~mask);
  atomicOr(&buffer$buffer[i / (32 / $bits)], (bits << (i * $bits)) & mask);
}

fn store_each$buffer(i: vec4u, bits: vec4u, live: vec4<bool>) {
  if (all(live) && all(i == (i.x & ~3u) + vec4u(LANES))) {
    let placed = (bits & vec4((1u << $bits) - 1)) << (vec4u(LANES) * $bits % 32);
    if ($bits == 8) {
      atomicStore(&buffer$buffer[i.x >> 2], placed.x | placed.y | placed.z | placed.w);
    } else {
      atomicStore(&buffer$buffer[i.x >> 1], placed.x | placed.y);
      atomicStore(&buffer$buffer[i.z >> 1], placed.z | placed.w);
    }
    return;
  }
  for (var lane = 0; lane < 4; lane++) {
    if (live[lane]) { store$buffer(i[lane], bits[lane]); }
  }
}
