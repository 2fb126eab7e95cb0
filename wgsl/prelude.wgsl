// Starts every shader. The generator has declared:
//   V         the scalar type that the kernel computes in
//   THREADS   the size of a workgroup, beside the kernel's other constants
//   args      the uniform that holds every size, offset and user's number
// The kernel defines `run`.

alias V4 = vec4<V>;
const LANES = vec4i(0, 1, 2, 3);

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  run(args.first_group + i32(group.x), i32(thread));
}

// `axes` names a run of `args.axes`, by its start and its length. Each entry is a dimension: its size, and then its
// stride in each of three operands. This gives their offsets at a row-major index.
fn locate(axes: i32, index: i32) -> vec3i {
  var rest = u32(index);
  var offsets = vec3i();
  for (var d = (axes >> 4) + (axes & 15) - 1; d > (axes >> 4); d--) {
    let axis = args.axes[d];
    let quotient = rest / u32(axis.x);
    offsets += i32(rest - quotient * u32(axis.x)) * axis.yzw;
    rest = quotient;
  }
  return offsets + i32(rest) * args.axes[axes >> 4].yzw;
}

// `locate` for four indices at once, which lets their loads be in flight together.
fn locate4(axes: i32, indices: vec4i) -> array<vec4i, 3> {
  var rest = vec4u(indices);
  var offsets = array<vec4i, 3>();
  for (var d = (axes >> 4) + (axes & 15) - 1; d > (axes >> 4); d--) {
    let axis = args.axes[d];
    let quotient = rest / u32(axis.x);
    offsets = advance(offsets, vec4i(rest - quotient * u32(axis.x)), axis);
    rest = quotient;
  }
  return advance(offsets, vec4i(rest), args.axes[axes >> 4]);
}

fn advance(offsets: array<vec4i, 3>, steps: vec4i, axis: vec4i) -> array<vec4i, 3> {
  return array(offsets[0] + steps * axis.y, offsets[1] + steps * axis.z, offsets[2] + steps * axis.w);
}

// A compiler may assume that NaN never occurs, so NaN is recognised by its bits, and every comparison tests for it.
fn ordered(a: V, b: V) -> bool { return !(is_nan(a) | is_nan(b)); }
fn same(a: V, b: V) -> bool { return ordered(a, b) & (a == b); }
fn less(a: V, b: V) -> bool { return ordered(a, b) & (a < b); }
fn larger(a: V, b: V) -> V { return select(b, a, less(b, a) | is_nan(a)); }
fn smaller(a: V, b: V) -> V { return select(b, a, less(a, b) | is_nan(a)); }
fn to_bits(a: V) -> u32 { return bitcast<u32>(a); }
fn from_bits(bits: u32) -> V { return bitcast<V>(bits); }
