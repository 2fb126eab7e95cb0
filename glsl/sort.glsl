// One step of a sorting network over rows of SIZE positions. Place i is compared with place i ^ PARTNER.
out uvec4 result;

void main() {
  ivec4 elements = output_elements(OUT_SHIFT);
  ivec4 row = elements / SIZE * SIZE;
  ivec4 place = elements - row;
  ivec4 partner = place ^ PARTNER;
  ivec4 mine = positions(elements);
  ivec4 theirs = positions(row + partner);

  V a = keys(row + (DESCENDING == 1 ? theirs : mine));
  V b = keys(row + (DESCENDING == 1 ? mine : theirs));
  bvec4 tied = either(same(a, b), both(is_nan(a), is_nan(b)));
  bvec4 mine_first = either(both(tied, lessThan(mine, theirs)), both(not(tied), either(less(a, b), is_nan(b))));
  bvec4 stays = either(greaterThanEqual(partner, ivec4(SIZE)), equal(mine_first, lessThan(place, partner)));
  result = uvec4(select(stays, mine, theirs));
}
