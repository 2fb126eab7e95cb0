#pragma once

#include <optional>

#include "backend/cpu/gemm/tile_epilogue.h"
#include "core/access_plan.h"
#include "core/commands.h"

namespace tw::cpu {

/// An operand's batch, and its other dimensions up to the last group.
struct Operand {
  Axis batch;
  Axis middle;
  Axis last;

  Operand(const View& view, int batch_rank, int last_start)
      : batch(view, 0, batch_rank), middle(view, batch_rank, last_start), last(view, last_start, view.rank()) {}
  Operand(const View& view, int batch_rank) : Operand(view, batch_rank, view.rank() - 1) {}
};

/// Part of a [batch, rows, columns] output.
struct Patch {
  int64_t batch;
  int64_t row;
  int rows;
  int64_t column;
  int columns;
};

/// Applies a product's epilogue to sums that are still in the cache, and writes them out.
template <class T>
class Finisher {
 public:
  static constexpr int kMaxColumns = 1024 / sizeof(T);

  /// `out` is [batch..., rows..., columns].
  Finisher(const Epilogue& epilogue, const View& out, int batch_rank);

  /// Room for a patch's scales and biases.
  using Columns = std::array<std::array<T, kMaxColumns>, 2>;

  /// A quicker way for a patch whose epilogue is simple, and whose rows are whole tiles, evenly spaced.
  std::optional<Outlet<T>> outlet(const Patch& patch, Columns& columns) const;

  /// `sums` has rows of `width` elements, a whole number of vectors, and is overwritten.
  void operator()(const Patch& patch, T* sums, int width) const;

 private:
  struct Bounds {
    T low;
    T high;
  };

  static std::optional<Bounds> bounds_of(const Expression& activation);
  void read_columns(const View& view, const Patch& patch, T factor, T fallback, T* to) const;
  Steps<T> steps_for(const Patch& patch, Columns& columns) const;
  void activate(T* sums, int count) const;
  void write_out(const Patch& patch, const T* sums, int width) const;

  const Epilogue& epilogue_;
  int batch_rank_;
  T* destination_;
  Operand out_;
  Operand addend_;
  /// The commonest activations only clamp, which is done in the same pass as the rest.
  std::optional<Bounds> bounds_;
};

}  // namespace tw::cpu
