#include "sparse/arithmetic.h"

#include "ops/arithmetic.h"
#include "ops/copying.h"
#include "ops/views.h"
#include "sparse/entries.h"
#include "sparse/layouts.h"
#include "sparse/shapes.h"

namespace tw::sparse {
namespace {

/// Two operands aligned on one pattern, so that a dense op on their values gives the result's values. `a` carries the
/// result's pattern and layout.
struct Aligned {
  AnyTensor a;
  Tensor b;
};

/// The pairs of entries, one from each of two patterns, that land on the same position after broadcasting.
struct EntryPairs {
  std::vector<int32_t> a;
  std::vector<int32_t> b;
};

/// A sort-merge join on the dimensions that neither pattern broadcasts, which avoids expanding entries with no match.
EntryPairs join_patterns(const Pattern& a, const Pattern& b) {
  Dims shared = a.shape;
  for (int d = 0; d < shared.size(); ++d) shared[d] = a.shape[d] == b.shape[d] ? shared[d] : 1;
  Keys a_keys = a.keys(shared);
  Keys b_keys = b.keys(shared);
  const IndexTable a_order = IndexTable::iota(a.size());
  const IndexTable b_order = IndexTable::iota(b.size());
  sort_by_key(a_keys, a_order.items());
  sort_by_key(b_keys, b_order.items());
  const auto for_each_run = [&](const auto& visit) {
    for (size_t i = 0, begin = 0, end = 0; i < a_keys.size(); ++i) {
      while (begin < b_keys.size() && b_keys[begin] < a_keys[i]) ++begin;
      while (end < b_keys.size() && b_keys[end] <= a_keys[i]) ++end;
      visit(i, begin, end);
    }
  };

  double count = 0;
  for_each_run([&](size_t /*i*/, size_t begin, size_t end) { count += static_cast<double>(end - begin); });
  check_entry_count(count, broadcast_shapes(a.shape, b.shape));
  EntryPairs pairs;
  for (std::vector<int32_t>* side : {&pairs.a, &pairs.b}) side->reserve(static_cast<size_t>(count));
  for_each_run([&, a_entries = a_order.items(), b_entries = b_order.items()](size_t i, size_t begin, size_t end) {
    for (size_t j = begin; j < end; ++j) {
      pairs.a.push_back(a_entries[i]);
      pairs.b.push_back(b_entries[j]);
    }
  });
  return pairs;
}

/// Pads `input` to `rank` dimensions, and makes dense ones sparse until it has no more of them than `other`.
Sparse match_dims(const AnyTensor& input, const AnyTensor& other, int rank) {
  return with_sparse_dims(with_rank({input}, rank), rank - other.dense_dims());
}

/// The values of `source` at the entries of `target`. `source` is broadcast over the sparse dimensions of `target`.
Tensor values_at(const AnyTensor& source, const Sparse& target) {
  const Pattern& pattern = *target.pattern;
  if (!source.is_sparse()) {
    if (source.values.rank() == 0) return source.values;
    const Dims shape = Dims::filled(target.rank() - source.rank(), 1) + source.shape();
    const Dims kept = shape.first(pattern.rank());
    const Tensor rows = tw::reshape(source.values, Dims{numel(kept)} + shape.from(pattern.rank()));
    return numel(kept) == 1 ? rows : gather_rows(rows, pattern.projection(kept));
  }
  const Sparse given = match_dims(source, target, target.rank());
  if (*given.pattern == pattern) return given.values;
  const auto [places, entries] = join_patterns(pattern, *given.pattern);
  return segment_sum(gather_rows(given.values, make_row_map(IndexTable(entries), given.pattern->size())),
                     make_row_map(IndexTable(places), pattern.size()));
}

Dims result_shape(const AnyTensor& a, const AnyTensor& b) {
  common_device({a.values, b.values});
  const Dims shape = broadcast_shapes(a.shape(), b.shape());
  check_sparse_shape(shape);
  return shape;
}

/// Aligns on the union of the patterns. If either operand is dense, both become dense.
Aligned align_on_union(const AnyTensor& a, const AnyTensor& b) {
  const Dims shape = result_shape(a, b);
  if (!a.is_sparse() || !b.is_sparse()) return {{to_dense(a)}, to_dense(b)};
  const std::vector<Sparse> united = to_union_pattern({broadcast_entries(match_dims(a, b, shape.size()), shape),
                                                       broadcast_entries(match_dims(b, a, shape.size()), shape)});
  return {united[0], united[1].values};
}

/// Aligns on the pattern of the first sparse operand.
Aligned align_on_first(const AnyTensor& a, const AnyTensor& b) {
  const Dims shape = result_shape(a, b);
  if (!a.is_sparse()) {
    const Sparse target = broadcast_entries({b}, shape);
    return {{values_at(a, target), target.pattern, target.layout}, target.values};
  }
  const Sparse target = broadcast_entries(b.is_sparse() ? match_dims(a, b, shape.size()) : Sparse{a}, shape);
  return {target, values_at(b, target)};
}

/// Aligns on the intersection of the sparse operands' patterns.
Aligned align_on_intersection(const AnyTensor& a, const AnyTensor& b) {
  if (!a.is_sparse() || !b.is_sparse()) return align_on_first(a, b);
  const Dims whole = result_shape(a, b);
  const Sparse left = match_dims(a, b, whole.size());
  const Sparse right = match_dims(b, a, whole.size());
  if (*left.pattern == *right.pattern) return {left, right.values};

  const Dims shape = whole.first(left.sparse_dims());
  const Dims strides = contiguous_strides(shape);
  Dims added = strides;
  for (int d = 0; d < shape.size(); ++d) added[d] = left.pattern->shape[d] == shape[d] ? 0 : strides[d];
  const auto [lefts, rights] = join_patterns(*left.pattern, *right.pattern);
  const Keys left_keys = left.pattern->offsets(strides);
  const Keys right_keys = right.pattern->offsets(added);
  Keys keys(lefts.size());
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = left_keys[lefts[i]] + right_keys[rights[i]];
  const IndexTable order = IndexTable::iota(std::ssize(keys));
  sort_by_key(keys, order.items());
  const auto values = [&](const Sparse& side, const std::vector<int32_t>& entries) {
    IndexTable sources(order.size());
    std::ranges::transform(order.items(), sources.items().begin(), [&](int32_t pair) { return entries[pair]; });
    return gather_rows(side.values, make_row_map(std::move(sources), side.pattern->size()));
  };
  return {sparse_like(left, Pattern::from_keys(shape, keys), values(left, lefts)), values(right, rights)};
}

/// Runs the dense op `compute` on the aligned values.
template <class Compute>
AnyTensor combine(const AnyTensor& input, const Aligned& operands, Into into, const Compute& compute) {
  const auto& [a, b] = operands;
  check(into == Into::New || (a.values.is(input.values) && a.pattern == input.pattern), kInvalidLayout,
        "the result has another layout or pattern than this ", input.layout, " tensor of shape ", input.shape(),
        ", so cannot be written in place; use the op without its underscore, or toDense()");
  return {compute(a.values, b), a.pattern, a.layout};
}

}  // namespace

AnyTensor add(const AnyOperand& input, const AnyOperand& other, Scalar alpha, Scalar beta, Into into) {
  return combine(input, align_on_union(input, other), into,
                 [&](const Tensor& a, const Tensor& b) { return scaled_add(a, b, alpha, beta, into); });
}

AnyTensor sub(const AnyOperand& input, const AnyOperand& other, Scalar alpha, Scalar beta, Into into) {
  return combine(input, align_on_union(input, other), into,
                 [&](const Tensor& a, const Tensor& b) { return scaled_sub(a, b, alpha, beta, into); });
}

AnyTensor mul(const AnyOperand& input, const AnyOperand& other, Scalar alpha, Into into) {
  return combine(input, align_on_intersection(input, other), into,
                 [&](const Tensor& a, const Tensor& b) { return scaled_mul(a, b, alpha, into); });
}

AnyTensor div(const AnyOperand& input, const AnyOperand& other, const std::optional<std::string>& mode, Scalar alpha,
              Into into) {
  return combine(input, align_on_first(input, other), into,
                 [&](const Tensor& a, const Tensor& b) { return divide(a, b, mode, alpha, into); });
}

Sparse sparse_mask(const AnyTensor& input, const Sparse& mask) {
  check(input.shape() == mask.shape(), kShapeMismatch, "shape ", input.shape(), " does not match the mask's ",
        mask.shape());
  const Device device = common_device({input.values, mask.values});
  const Sparse target = with_sparse_dims(mask, input.sparse_dims());
  const Tensor values = to(values_at(input, target), input.values.dtype(), device);
  return with_values(mask, clone(tw::reshape(expand(values, target.values.shape()), mask.values.shape())));
}

}  // namespace tw::sparse
