// Threefry-4x32 with 20 rounds, as in the CPU's kernel: one block, of four elements, for each thread.

// Adds and rotates two pairs of words, and then swaps their partners.
fn mix_pairs(x: vec4u, rotations: vec2u) -> vec4u {
  let sums = x.xz + x.yw;
  let rotated = ((x.yw << rotations) | (x.yw >> (32 - rotations))) ^ sums;
  return vec4(sums.x, rotated.y, sums.y, rotated.x);
}

fn four_rounds(x: vec4u, first: vec4u, second: vec4u) -> vec4u {
  return mix_pairs(mix_pairs(mix_pairs(mix_pairs(x, first.xy), first.zw), second.xy), second.zw);
}

fn run(group: i32, thread: i32) {
  let block = group * THREADS + thread;
  var key = vec4u(vec4(args.seed_low, args.seed_high, 0, 0));
  var spare_key = 0x1BD11BDAu ^ key.x ^ key.y;
  var x = vec4u(vec4(block, 0, args.draw_low, args.draw_high)) + key;
  for (var injection = 1u; injection <= 5; injection++) {
    if (injection % 2 == 1) {
      x = four_rounds(x, vec4(10, 26, 11, 21), vec4(13, 27, 23, 5));
    } else {
      x = four_rounds(x, vec4(6, 20, 17, 11), vec4(25, 10, 18, 20));
    }
    let retired = key.x;
    key = vec4(key.yzw, spare_key);
    spare_key = retired;
    x += key + vec4(0, 0, 0, injection);
  }
  let indices = 4 * block + LANES;
  set_out_at(indices, vec4f(x >> vec4(8u)) * 0x1p-24, indices < vec4(args.count));
}
