#include "core/access_plan.h"
#include "cpu/evaluator.h"
#include "cpu/kernels.h"
#include "cpu/thread_pool.h"
#include "cpu/transpose.h"

namespace tw::cpu {
namespace {

/// Converts `count` strided elements to or from a contiguous block.
template <class T>
using LoadRun = void (*)(const std::byte* from, ptrdiff_t stride, T* block, int count);
template <class T>
using StoreRun = void (*)(const T* block, std::byte* to, ptrdiff_t stride, int count);

template <class T, class Stored>
void load_run(const std::byte* bytes, ptrdiff_t stride, T* __restrict block, int count) {
  const auto* from = reinterpret_cast<const Stored*>(bytes);
  if (stride == 1) {
    for (int i = 0; i < count; ++i) block[i] = convert<T>(from[i]);
  } else if (stride == 0) {
    std::fill_n(block, count, convert<T>(*from));
  } else {
    for (int i = 0; i < count; ++i) block[i] = convert<T>(from[i * stride]);
  }
}

template <class T, class Stored>
void store_run(const T* __restrict block, std::byte* bytes, ptrdiff_t stride, int count) {
  auto* to = reinterpret_cast<Stored*>(bytes);
  if (stride == 1) {
    for (int i = 0; i < count; ++i) to[i] = convert<Stored>(block[i]);
  } else {
    for (int i = 0; i < count; ++i) to[i * stride] = convert<Stored>(block[i]);
  }
}

/// Calls `visit(bytes, stride, position in the block, length)` for each innermost run of a block.
template <class Visit>
void for_each_run(const View& view, const Dims& shape, const Dims& strides, int64_t start, int count, Visit visit) {
  std::byte* base = view.bytes();
  const int size = item_size(view.dtype());
  Odometer at(shape, strides, start);
  for (int done = 0; done < count;) {
    const int length = static_cast<int>(std::min<int64_t>(at.run(), count - done));
    visit(base + at.offset() * size, strides.back(), done, length);
    at.advance(length);
    done += length;
  }
}

template <class T>
struct MapScratch {
  static constexpr int kBlock = Evaluator<T>::kBlock;
  alignas(16) T inputs[Expression::kMaxInputs][kBlock];
  alignas(16) T result[kBlock];
};

template <class T>
void map_range(const Map& command, const AccessPlan& plan, int64_t begin, int64_t end, MapScratch<T>& scratch) {
  constexpr int kBlock = MapScratch<T>::kBlock;
  const auto& [expression, compute, inputs, out] = command;
  const int longest = static_cast<int>(std::min<int64_t>(kBlock, end - begin));
  Evaluator<T> evaluator(expression, longest);

  std::array<Access, Expression::kMaxInputs> access;
  std::array<const T*, Expression::kMaxInputs> blocks;
  for (size_t i = 0; i < inputs.size(); ++i) access[i] = plan.access(i);
  const bool writes_directly = out.dtype() == compute && plan.access(inputs.size()) == Access::Contiguous;

  for (int64_t start = begin; start < end; start += kBlock) {
    const int count = static_cast<int>(std::min<int64_t>(kBlock, end - start));
    for (size_t i = 0; i < inputs.size(); ++i) {
      const bool reads_directly = access[i] == Access::Contiguous && inputs[i].dtype() == compute;
      blocks[i] = reads_directly ? inputs[i].template data<T>() + start : scratch.inputs[i];
      if (reads_directly || (access[i] == Access::Broadcast && start > begin)) continue;
      const auto load = visit_dtype(inputs[i].dtype(), []<class S>(S) -> LoadRun<T> { return load_run<T, S>; });
      for_each_run(inputs[i], plan.shape, plan.strides[i], start, count,
                   [&](std::byte* from, ptrdiff_t stride, int at, int length) {
                     load(from, stride, scratch.inputs[i] + at, length);
                   });
    }
    evaluator.evaluate(blocks.data(), writes_directly ? out.template data<T>() + start : scratch.result, count);
    if (writes_directly) continue;
    const auto store = visit_dtype(out.dtype(), []<class S>(S) -> StoreRun<T> { return store_run<T, S>; });
    for_each_run(
        out, plan.shape, plan.strides.back(), start, count,
        [&](std::byte* to, ptrdiff_t stride, int at, int length) { store(scratch.result + at, to, stride, length); });
  }
}

/// A copy whose source is contiguous along `row_dim`, and whose destination along the last dimension.
template <class T>
void transposing_copy(const Map& command, const AccessPlan& plan, int row_dim) {
  constexpr int kStripRows = 16;
  const Dims& from_strides = plan.strides[0];
  const Dims& to_strides = plan.strides[1];
  const int64_t rows = plan.shape[row_dim];
  const Dims strips = plan.shape.with(row_dim, ceil_div(rows, kStripRows)).with(plan.shape.size() - 1, 1);
  const Dims from_steps = from_strides.with(row_dim, kStripRows);
  const Dims to_steps = to_strides.with(row_dim, to_strides[row_dim] * kStripRows);
  const Dims row_steps = Dims::filled(strips.size(), 0).with(row_dim, kStripRows);
  parallel_ranges(numel(strips), kStripRows * plan.shape.back(), [&](int64_t begin, int64_t end, Scratch&) {
    Odometer from(strips, from_steps, begin);
    Odometer to(strips, to_steps, begin);
    Odometer row(strips, row_steps, begin);
    for (int64_t strip = begin; strip < end; ++strip, from.advance(), to.advance(), row.advance()) {
      transpose_plane(command.inputs[0].data<T>() + from.offset(), from_strides.back(),
                      command.out.data<T>() + to.offset(), to_strides[row_dim],
                      static_cast<int>(std::min<int64_t>(kStripRows, rows - row.offset())),
                      static_cast<int>(plan.shape.back()));
    }
  });
}

bool try_transposing_copy(const Map& command, const AccessPlan& plan) {
  const DType dtype = command.out.dtype();
  const bool is_copy = command.expression.size() == 1 && command.inputs.size() == 1 &&
                       command.inputs[0].dtype() == dtype && command.compute == dtype;
  if (!is_copy || plan.strides[1].back() != 1) return false;
  const Dims& strides = plan.strides[0];
  const auto row_dim = static_cast<int>(std::ranges::find(strides, 1) - strides.begin());
  if (row_dim >= strides.size() - 1 || strides.back() == 0) return false;
  (item_size(dtype) == 4 ? transposing_copy<float> : transposing_copy<double>)(command, plan, row_dim);
  return true;
}

/// One block that needs no conversion or gathering. Planning it would cost more than running it.
template <class T>
bool try_single_block(const Map& command) {
  const auto& [expression, compute, inputs, out] = command;
  const int64_t count = out.numel();
  if (count > Evaluator<T>::kBlock || out.dtype() != compute || !out.is_contiguous()) return false;
  std::array<const T*, Expression::kMaxInputs> blocks;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].dtype() != compute || inputs[i].strides != out.strides) return false;
    blocks[i] = inputs[i].template data<T>();
  }
  Evaluator<T>(expression, static_cast<int>(count))
      .evaluate(blocks.data(), out.template data<T>(), static_cast<int>(count));
  return true;
}

}  // namespace

void run(const Map& command) {
  if (visit_compute_type(command.compute, [&]<class T>(T) { return try_single_block<T>(command); })) return;
  const AccessPlan plan(command.inputs, command.out);
  if (try_transposing_copy(command, plan)) return;
  visit_compute_type(command.compute, [&]<class T>(T) {
    parallel_ranges(numel(plan.shape), 1, [&](int64_t begin, int64_t end, Scratch& scratch) {
      map_range(command, plan, begin, end, scratch.as<MapScratch<T>>());
    });
  });
}

}  // namespace tw::cpu
