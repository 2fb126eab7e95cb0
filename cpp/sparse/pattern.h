// Where a sparse tensor's entries are. All of this is worked out on the CPU, whichever device holds the values.
#pragma once

#include "lowering/row_map.h"
#include "sparse/tensor.h"

namespace tw {

using RowMapRef = std::shared_ptr<const RowMap>;

inline RowMapRef make_row_map(IndexTable targets, int64_t rows) {
  return std::make_shared<RowMap>(std::move(targets), rows);
}

/// A pattern whose entries each come from one of another's, which is its row in `sources`.
struct Selection {
  PatternRef pattern;
  RowMapRef sources;
};

/// The distinct positions of the entries in the sparse dimensions, in row-major order. A position's key is its rank in
/// that order among all the positions. A pattern never changes, so it keeps what products and reductions derive from
/// it.
class Pattern : public std::enable_shared_from_this<Pattern> {
 public:
  Pattern(const Dims& shape, View coordinates) : shape(shape), coordinates(std::move(coordinates)) {}
  /// `keys` are ascending.
  static PatternRef from_keys(const Dims& shape, const Keys& keys);

  int rank() const { return shape.size(); }
  int64_t size() const { return coordinates.shape[1]; }
  std::span<const int32_t> along(int dim) const { return IndexTable(coordinates.select(0, dim)).items(); }
  bool operator==(const Pattern& other) const;

  /// For each entry, the sum of its coordinates times `strides`.
  Keys offsets(const Dims& strides) const;
  /// Each entry's key in `kept`, which is the shape with 1 for the dimensions to ignore.
  Keys keys(const Dims& kept) const;

  /// Sends each entry to its element of a dense tensor of shape `kept`.
  RowMapRef projection(const Dims& kept) const;
  /// Sends each entry to its coordinate along `dim`.
  RowMapRef slices(int dim) const { return projection(Dims::filled(rank(), 1).with(dim, shape[dim])); }
  /// Sends the entries that differ only along `dim` to one row, and leaves no row empty.
  RowMapRef lines(int dim) const;
  Selection transposed(int a, int b) const;

  const Dims shape;
  const View coordinates;  ///< [rank, size] of int32.

 private:
  template <class Value>
  using Cache = std::vector<std::pair<Dims, Value>>;

  mutable Cache<RowMapRef> projections_;
  mutable Cache<RowMapRef> lines_;
  mutable Cache<Selection> transposes_;
  mutable std::weak_ptr<const Pattern> cached_by_;
};

/// Refuses sizes that a 32-bit index cannot span, and shapes whose keys would overflow.
void check_sparse_shape(const Dims& shape);
/// Refuses more entries than a tensor of their indices can hold.
void check_entry_count(double count, const Dims& shape);

/// The pattern with these distinct `keys`, in any order, whose entries come from `sources` among `source_count`.
Selection arrange(const Dims& shape, Keys keys, IndexTable sources, int64_t source_count);

/// Sorts `keys` and drops the repeats. Gives the place in the result of each original key.
IndexTable deduplicate(Keys& keys);

}  // namespace tw
