#include <algorithm>
#include <numeric>

#include "backend/cpu/kernels.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {
namespace {

/// Whether one position of a row comes before another. Ties go by position, because std::stable_sort would allocate.
template <class T>
struct RowOrder {
  const T* keys;
  bool descending;

  bool operator()(int32_t i, int32_t j) const {
    const T a = keys[descending ? j : i];
    const T b = keys[descending ? i : j];
    if (a > b) return false;  // The usual answer while selecting.
    const bool a_is_nan = a != a;
    const bool b_is_nan = b != b;
    return a == b || (a_is_nan && b_is_nan) ? i < j : a < b || b_is_nan;
  }
};

/// Moves the first `kept` positions of the order to the front, with the last of them in its place, in linear time.
/// Candidates collect in a buffer that is cut back to `kept` whenever it fills, so most elements cost one comparison.
template <class T>
void select_first(const RowOrder<T>& order, int size, int kept, int32_t* positions) {
  const auto capacity = static_cast<int>(std::min<int64_t>(size, int64_t{2} * kept + 64));
  std::iota(positions, positions + capacity, 0);
  for (int next = capacity, filled = capacity;;) {
    std::nth_element(positions, positions + kept - 1, positions + filled, order);
    if (next == size) return;
    const int32_t threshold = positions[kept - 1];
    for (filled = kept; next < size && filled < capacity; ++next) {
      if (order(next, threshold)) positions[filled++] = next;
    }
  }
}

template <class T>
void sort_rows(const Sort& command) {
  const auto size = static_cast<int>(command.out.shape.back());
  const auto kept = static_cast<int>(command.first + command.count);
  const int64_t comparisons = kept < size ? 2 : 16;
  parallel_ranges(command.out.numel() / size, size * comparisons, [&](int64_t begin, int64_t end, Scratch&) {
    for (int64_t row = begin; row < end; ++row) {
      const RowOrder<T> order{command.input.data<T>() + row * size, command.descending};
      int32_t* positions = command.out.data<int32_t>() + row * size;
      kept < size ? select_first(order, size, kept, positions) : std::iota(positions, positions + size, 0);
      if (command.count > 1 || kept == size) std::sort(positions, positions + kept, order);
    }
  });
}

}  // namespace

void run(const Sort& command) {
  if (command.count == 0) return;
  visit_compute_type(command.input.dtype(), [&]<class T>(T) { sort_rows<T>(command); });
}

}  // namespace tw::cpu
