// Writes FIRST + x + n to column x of render target n, to show that the driver can draw to all of them at once.
void main() {
  V first = V(FIRST + fragment_position().x);
  write_tile(first, first + 1, first + 2, first + 3, first + 4, first + 5, first + 6, first + 7);
}
