// Stands in for an optional operand that was not given.
fn $name(i: i32) -> $type { return $fallback; }
fn $name_at(i: vec4i) -> vec4<$type> { return vec4($fallback); }
fn set_$name(i: i32, value: $type) {}
