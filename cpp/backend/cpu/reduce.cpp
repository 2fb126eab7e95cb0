#include "backend/cpu/kernels.h"
#include "backend/cpu/rows.h"
#include "lowering/decompose.h"

namespace tw::cpu {
namespace {

/// Combines `count` rows, `stride` apart, into `to`.
template <class T, class Combine>
void reduce_rows(Combine combine, const T* from, ptrdiff_t stride, int count, T* to, int width) {
  std::copy_n(from, width, to);
  for (int row = 1; row < count; ++row) combine_into(combine, to, from + row * stride, width);
}

/// Reduces each `chunk` of the middle dimension to one entry of the [outer, chunks, inner] `out`.
template <class T, class Combine>
void reduce_chunks(Combine combine, const View& input, int64_t chunk, const View& out) {
  constexpr int64_t kStrip =
      1024;  // Columns that are reduced together, whose results stay in L1 while rows stream past.
  const int64_t size = input.shape[1];
  const int64_t inner = input.shape[2];
  const int64_t chunks = ceil_div(size, chunk);
  const int64_t strips = ceil_div(inner, kStrip);
  const int64_t cost = std::min(size, chunk) * std::min(inner, kStrip);
  parallel_ranges(input.shape[0] * chunks * strips, cost, [&](int64_t begin, int64_t end, Scratch&) {
    for (auto item = static_cast<uint32_t>(begin); item < end; ++item) {
      const uint32_t row = item / static_cast<uint32_t>(strips);
      const uint32_t outer = row / static_cast<uint32_t>(chunks);
      const int64_t column = (item - row * strips) * kStrip;
      const int64_t start = (row - outer * chunks) * chunk;
      const auto count = static_cast<int>(std::min(chunk, size - start));
      const T* from = input.data<T>() + (outer * size + start) * inner + column;
      T* to = out.data<T>() + row * inner + column;
      if (inner == 1) {
        *to = reduce_run(combine, from, count);
      } else {
        reduce_rows(combine, from, inner, count, to, static_cast<int>(std::min(kStrip, inner - column)));
      }
    }
  });
}

}  // namespace

// Long reductions go in chunks and then over the chunks' results. That bounds rounding error as pairwise summation
// does, and since chunk sizes are fixed, the result is the same at any thread count.
void run(const Reduce& command) {
  const auto& [reduction, input, out] = command;
  const int64_t chunk = input.shape[2] == 1 ? 2048 : 128;
  const int64_t chunks = ceil_div(input.shape[1], chunk);
  const View partial = chunks > 1 ? View::empty(input.shape.with(1, chunks), out.dtype(), Device::Cpu) : out;
  visit_compute_type(out.dtype(), [&]<class T>(T) {
    visit_reduction<T>(reduction, [&](auto combine) { reduce_chunks<T>(combine, input, chunk, partial); });
  });
  if (chunks > 1) run(Reduce{reduction, partial, out});
}

// argmax and argmin: finds the extreme value, and then its first position.
void run(const FindExtreme& command) {
  if (!has_short_rows(command.input)) return decompose(command);
  visit_reduction<float>(command.reduction, [&](auto combine) {
    for_each_row(command.input, [&](int64_t row, const float* values, int size) {
      const Floats best = splat(F32(), reduce_run(combine, values, size));
      // A match comes before the end of the row, so lanes beyond it never decide.
      for (int i = 0;; i += kLanes<float>) {
        const Floats x = load(values + i);
        const auto found = hn::Or(x == best, x != x);
        if (hn::AllFalse(F32(), found)) continue;
        command.out.data<int32_t>()[row] = i + static_cast<int>(hn::FindKnownFirstTrue(F32(), found));
        return;
      }
    });
  });
}

}  // namespace tw::cpu
