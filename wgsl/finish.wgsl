// Evaluates the expression at four elements, and stores those that are live. All loads come first, so that they are in
// flight together, and so that an input may be the output.
fn finish(lines: vec4i, columns: vec4i, products: V4, live: vec4<bool>) {
$loads
  var results = V4();
  for (var lane = 0; lane < 4; lane++) { results[lane] = evaluate($arguments); }
  set_out_at($out, results, live);
}
