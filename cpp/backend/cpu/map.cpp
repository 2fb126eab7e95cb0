#include <optional>

#include "backend/cpu/copy.h"
#include "backend/cpu/evaluator.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/conversions.h"
#include "backend/cpu/thread_pool.h"
#include "core/access_plan.h"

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
    int i = 0;
    if constexpr (std::is_floating_point_v<T> && std::is_same_v<T, Stored>) {
      // Every second element is one part of a complex tensor.
      for (; stride == 2 && i + kLanes<T> <= count; i += kLanes<T>)
        store<T>(hn::ConcatEven(Tag<T>(), load(from + 2 * i + kLanes<T>), load(from + 2 * i)), block + i);
    }
    for (; i < count; ++i) block[i] = convert<T>(from[i * stride]);
  }
}

/// Converts floats to bytes a vector at a time, as quantising needs. It stops before any that are too large to convert
/// that way, and returns how many it has done.
int store_bytes(const float* block, uint8_t* to, int count) {
  constexpr int kStep = kLanes<int16_t>;
  const Tag<float> d;
  const auto limit = splat(d, 0x1p22F);
  const auto low_byte = splat(Tag<int32_t>(), 0xff);
  const auto wrapped = [&](Vector<float> x) { return round_to_integers(hn::Trunc(x)) & low_byte; };
  int i = 0;
  for (; i + kStep <= count; i += kStep) {
    const auto first = load(block + i);
    const auto second = load(block + i + kLanes<float>);
    if (!hn::AllTrue(d, hn::Abs(first) + hn::Abs(second) < limit)) break;
    const hn::Full64<uint8_t> bytes;
    hn::StoreU(hn::DemoteTo(bytes, hn::OrderedDemote2To(Tag<int16_t>(), wrapped(first), wrapped(second))), bytes,
               to + i);
  }
  return i;
}

template <class T, class Stored>
void store_run(const T* __restrict block, std::byte* bytes, ptrdiff_t stride, int count) {
  auto* to = reinterpret_cast<Stored*>(bytes);
  if (stride == 1) {
    int i = 0;
    if constexpr (std::is_same_v<T, float> && sizeof(Stored) == 1 && !std::is_same_v<Stored, bool>)
      i = store_bytes(block, reinterpret_cast<uint8_t*>(bytes), count);
    for (; i < count; ++i) to[i] = convert<Stored>(block[i]);
  } else {
    for (int i = 0; i < count; ++i) to[i * stride] = convert<Stored>(block[i]);
  }
}

/// Calls `visit(bytes, position in the block, length)` for each innermost run of a block, and moves `at` past them.
template <class Visit>
void for_each_run(const View& view, StridedIterator& at, int count, Visit visit) {
  std::byte* base = view.bytes();
  const int size = item_size(view.dtype());
  for (int done = 0; done < count;) {
    const int length = static_cast<int>(std::min<int64_t>(at.run(), count - done));
    visit(base + at.offset() * size, done, length);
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

/// Cuts a map into blocks that follow its rows, so that most operands need no copying in any of them.
template <class T>
class Blocks {
 public:
  Blocks(const Map& command, const AccessPlan& plan)
      : command_(command), plan_(plan), total_(numel(plan.shape)), row_(plan.shape.back()) {
    const auto is_periodic = [](const Dims& strides) {
      return std::all_of(strides.begin(), strides.end() - 1, [](int64_t stride) { return stride == 0; });
    };
    bool has_strided_rows = false;
    for (size_t i = 0; i < plan.strides.size(); ++i) {
      has_strided_rows |=
          plan.access(i) == Access::Strided && plan.strides[i].back() == 1 && !is_periodic(plan.strides[i]);
    }
    // Shorter rows than this are gathered into whole blocks, since each block has a fixed cost.
    constexpr int64_t kLongRow = 128;
    const int64_t rows = has_strided_rows && row_ >= kLongRow ? 1 : std::max<int64_t>(kBlock / row_, 1);
    pieces_ = ceil_div(row_, kBlock);
    length_ = static_cast<int>(pieces_ > 1 ? kBlock : (rows > 4 ? rows & -4 : rows) * row_);

    for (size_t i = 0; i < plan.strides.size(); ++i) {
      const Access access = plan.access(i);
      const bool is_run = access == Access::Contiguous || (rows == 1 && plan.strides[i].back() == 1);
      const View& view = i < command.inputs.size() ? command.inputs[i] : command.out;
      routes_[i] = pieces_ == 1 && is_periodic(plan.strides[i]) ? Route::CopiedOnce : Route::Copied;
      if (access == Access::Broadcast) routes_[i] = Route::Filled;
      if (!is_run || view.dtype() != command.compute) continue;
      routes_[i] = access == Access::Contiguous ? Route::Flat : Route::InPlace;
      starts_[i] = view.data<T>();
    }
  }

  void run() const {
    const int64_t count = pieces_ > 1 ? total_ / row_ * pieces_ : ceil_div(total_, length_);
    parallel_ranges(count, length_, [&](int64_t begin, int64_t end, Scratch& scratch) {
      run_range(start_of(begin), std::min(start_of(end), total_), scratch.as<MapScratch<T>>());
    });
  }

 private:
  static constexpr int kBlock = MapScratch<T>::kBlock;
  /// Where an operand's blocks come from. `Flat` and `InPlace` point into its own memory. `Filled` (one value) and
  /// `CopiedOnce` (a repeating row) reuse one block in scratch memory. `Copied` gathers or converts each block.
  enum class Route : uint8_t { Flat, InPlace, Filled, CopiedOnce, Copied };

  int64_t start_of(int64_t block) const {
    return pieces_ > 1 ? block / pieces_ * row_ + block % pieces_ * kBlock : block * length_;
  }

  static T* step_over(T* start, StridedIterator& at, int count) {
    T* run = start + at.offset();
    at.advance(count);
    return run;
  }

  void run_range(int64_t begin, int64_t end, MapScratch<T>& scratch) const {
    const auto& [expression, compute, inputs, out] = command_;
    Evaluator<T> evaluator(expression, static_cast<int>(std::min<int64_t>(length_, end - begin)));
    std::array<std::optional<StridedIterator>, Expression::kMaxInputs + 1> positions;
    for (size_t i = 0; i <= inputs.size(); ++i) {
      if (routes_[i] != Route::Flat) positions[i].emplace(plan_.shape, plan_.strides[i], begin);
    }
    // The operand's elements where they lie, or null if they must be copied.
    const auto in_place = [&](size_t i, int64_t start, int count) -> T* {
      if (routes_[i] == Route::Flat) return starts_[i] + start;
      return routes_[i] == Route::InPlace ? step_over(starts_[i], *positions[i], count) : nullptr;
    };

    const size_t input_count = inputs.size();
    std::array<const T*, Expression::kMaxInputs> blocks;
    int64_t left_in_row = pieces_ > 1 ? row_ - begin % row_ : total_;
    for (int64_t start = begin; start < end;) {
      const auto count = static_cast<int>(std::min({int64_t{length_}, end - start, left_in_row}));
      for (size_t i = 0; i < input_count; ++i) {
        blocks[i] = in_place(i, start, count);
        if (blocks[i] != nullptr) continue;
        blocks[i] = scratch.inputs[i];
        if (routes_[i] != Route::Copied && start > begin) continue;
        const auto load = visit_dtype(inputs[i].dtype(), []<class S>(S) -> LoadRun<T> { return load_run<T, S>; });
        const ptrdiff_t stride = plan_.strides[i].back();
        if (routes_[i] == Route::Filled) {
          load(inputs[i].bytes(), 0, scratch.inputs[i], length_);
          continue;
        }
        for_each_run(inputs[i], *positions[i], count,
                     [&](std::byte* from, int at, int length) { load(from, stride, scratch.inputs[i] + at, length); });
      }
      T* target = in_place(input_count, start, count);
      evaluator.evaluate(blocks.data(), target != nullptr ? target : scratch.result, count);
      if (target == nullptr) {
        const auto store = visit_dtype(out.dtype(), []<class S>(S) -> StoreRun<T> { return store_run<T, S>; });
        const ptrdiff_t stride = plan_.strides.back().back();
        for_each_run(out, *positions[input_count], count,
                     [&](std::byte* to, int at, int length) { store(scratch.result + at, to, stride, length); });
      }
      start += count;
      left_in_row = left_in_row > count ? left_in_row - count : row_;
    }
  }

  const Map& command_;
  const AccessPlan& plan_;
  int64_t total_;
  int64_t row_;
  int64_t pieces_;  ///< The blocks in a row.
  int length_;
  std::array<Route, Expression::kMaxInputs + 1> routes_;
  std::array<T*, Expression::kMaxInputs + 1> starts_;
};

/// The fast path for a small map that needs no conversion or gathering, where planning would cost more than running.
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
  if (try_copy(command, plan) || try_simple_map(command, plan)) return;
  visit_compute_type(command.compute, [&]<class T>(T) { Blocks<T>(command, plan).run(); });
}

}  // namespace tw::cpu
