#include "cpu/combine.h"
#include "cpu/kernels.h"
#include "cpu/thread_pool.h"

namespace tw::cpu {
namespace {

template <class T, class Combine>
T reduce_run(Combine combine, const T* from, int count) {
  constexpr int kStep = kLanes<T>;
  T result = from[0];
  int done = 1;
  if (count >= 4 * kStep) {
    // Four chains hide the latency of an addition.
    auto a = load(from);
    auto b = load(from + kStep);
    auto c = load(from + 2 * kStep);
    auto d = load(from + 3 * kStep);
    for (done = 4 * kStep; done + 4 * kStep <= count; done += 4 * kStep) {
      a = combine(a, load(from + done));
      b = combine(b, load(from + done + kStep));
      c = combine(c, load(from + done + 2 * kStep));
      d = combine(d, load(from + done + 3 * kStep));
    }
    a = combine(combine(a, b), combine(c, d));
    a = combine(a, hn::Reverse(Tag<T>(), a));
    if constexpr (kStep == 4) a = combine(a, hn::Reverse2(Tag<T>(), a));
    result = hn::GetLane(a);
  }
  for (; done < count; ++done) result = combine_elements(combine, result, from[done]);
  return result;
}

/// Combines `count` rows, `stride` apart, into `to`.
template <class T, class Combine>
void reduce_rows(Combine combine, const T* from, ptrdiff_t stride, int count, T* to, int width) {
  std::copy_n(from, width, to);
  for (int row = 1; row < count; ++row) combine_into(combine, to, from + row * stride, width);
}

/// Reduces each `chunk` of the middle dimension to one entry of the [outer, chunks, inner] `out`.
template <class T, class Combine>
void reduce_chunks(Combine combine, const View& input, int64_t chunk, const View& out) {
  constexpr int64_t kStrip = 1024;  // Of `out`, which stays in L1 while rows stream past.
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

}  // namespace tw::cpu
