#include "sparse/diagonals.h"

#include "ops/transfer.h"
#include "ops/views.h"
#include "sparse/entries.h"
#include "sparse/layouts.h"
#include "sparse/pattern.h"
#include "sparse/shapes.h"

namespace tw::sparse {

Tensor diagonal(const Sparse& input, int64_t offset, int64_t dim1, int64_t dim2) {
  const Dims dims = wrap_dims({existing_dim(input, dim1), dim2}, input.rank());
  const Sparse whole = with_sparse_dims(input, input.rank());
  const Pattern& pattern = *whole.pattern;
  const int64_t shift = std::clamp(offset, -kMaxElements, kMaxElements);
  const int64_t length = std::min(pattern.shape[dims[0]] + std::min<int64_t>(shift, 0),
                                  pattern.shape[dims[1]] - std::max<int64_t>(shift, 0));
  Dims others;
  Dims shape;
  for (int d = 0; d < pattern.rank(); ++d) {
    if (!dims.contains(d)) others.push_back(d), shape.push_back(pattern.shape[d]);
  }
  shape.push_back(std::max<int64_t>(length, 0));
  const int64_t count = checked_numel(shape);

  // An entry's place along the diagonal is the smaller of its two coordinates.
  Dims strides = Dims::filled(pattern.rank(), 0).with(static_cast<int>(dims[shift >= 0 ? 0 : 1]), 1);
  for (int i = 0; i < others.size(); ++i) strides[others[i]] = contiguous_strides(shape)[i];
  const Keys offsets = pattern.offsets(strides);
  const std::span rows = pattern.along(static_cast<int>(dims[0]));
  const std::span columns = pattern.along(static_cast<int>(dims[1]));
  std::vector<int32_t> entries;
  std::vector<int32_t> places;
  for (int32_t entry = 0; entry < pattern.size(); ++entry) {
    if (columns[entry] - rows[entry] != shift) continue;
    entries.push_back(entry);
    places.push_back(static_cast<int32_t>(offsets[entry]));
  }
  const Tensor values = gather_rows(whole.values, make_row_map(IndexTable(entries), pattern.size()));
  return view(segment_sum(values, make_row_map(IndexTable(places), count)), shape);
}

Sparse spdiags(const Tensor& diagonals, const Tensor& offsets, const Dims& shape, std::optional<Layout> layout) {
  check(shape.size() == 2, kInvalidArgument, "shape must be two sizes, but is ", shape);
  check_sparse_shape(shape);
  check(layout != Layout::Strided, kInvalidLayout, "layout must be 'sparse_coo' or 'sparse_csr'");
  check(is_integer(offsets.dtype()), kInvalidDType, "offsets must be integers, but are ", offsets.dtype());
  const Tensor rows = diagonals.rank() == 1 ? unsqueeze(diagonals, 0) : diagonals;
  check(rows.rank() == 2 && offsets.rank() <= 1 && offsets.numel() == rows.size(0), kShapeMismatch,
        "expected an offset for each row of diagonals, but got shapes ", diagonals.shape(), " and ", offsets.shape());
  const View host = read_values(offsets, DType::Int64);
  const std::span shifts(host.data<int64_t>(), host.numel());
  Keys distinct(shifts.begin(), shifts.end());
  deduplicate(distinct);
  check(distinct.size() == shifts.size(), kInvalidArgument, "offsets must not repeat");

  const int64_t width = rows.size(1);
  Keys keys;
  std::vector<int32_t> sources;
  for (int64_t i = 0; i < std::ssize(shifts); ++i) {
    const int64_t shift = std::clamp(shifts[i], -kMaxElements, kMaxElements);
    for (int64_t column = std::max<int64_t>(shift, 0); column < std::min({width, shape[1], shape[0] + shift});
         ++column) {
      keys.push_back((column - shift) * shape[1] + column);
      sources.push_back(static_cast<int32_t>(i * width + column));
    }
  }
  const Sparse all{{flatten(rows), nullptr, layout.value_or(Layout::SparseCoo)}};
  return select_entries(all, sorted_selection(shape, std::move(keys), IndexTable(sources), rows.numel()));
}

}  // namespace tw::sparse
