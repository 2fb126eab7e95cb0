// Sparsity patterns: the positions of a tensor's entries. They are computed on the CPU, wherever the values are.
#pragma once

#include "lowering/row_map.h"
#include "sparse/tensor.h"

namespace tw {

using RowMapRef = std::shared_ptr<const RowMap>;

inline RowMapRef make_row_map(IndexTable targets, int64_t rows) {
  return std::make_shared<RowMap>(std::move(targets), rows);
}

/// A pattern derived from another. `sources` maps each of its entries to the original entry that gives its value.
struct Selection {
  PatternRef pattern;
  RowMapRef sources;
};

/// The distinct positions of the entries in the sparse dimensions, in row-major order. A position's key is its linear
/// index in a dense tensor of the same shape. A pattern is immutable, so it caches the indexes that products and
/// reductions derive from it.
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

  /// Maps each entry to its element of a dense tensor of shape `kept`.
  RowMapRef projection(const Dims& kept) const;
  /// Maps each entry to its coordinate along `dim`.
  RowMapRef slices(int dim) const { return projection(Dims::filled(rank(), 1).with(dim, shape[dim])); }
  /// Groups the entries that differ only along `dim` into one row each. No row is empty.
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

/// Sorts the distinct `keys` into a pattern. `sources` gives each key's entry in the original pattern, which has
/// `source_count` entries.
Selection sorted_selection(const Dims& shape, Keys keys, IndexTable sources, int64_t source_count);

/// Sorts `keys` and drops duplicates. Returns each original key's index in the result.
IndexTable deduplicate(Keys& keys);

}  // namespace tw
