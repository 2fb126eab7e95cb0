// Exact products of 8-bit integers. The left operand is widened to 16 bits, less its zero point. The right one is read
// where it lies, a column at a time, so a weight has no packed copy. Its zero point is taken from the sums:
//
//   a . (b - zero point) = a . b - zero point * (sum of a).
#include "backend/cpu/gemm/centred.h"
#include "backend/cpu/gemm/epilogue.h"
#include "backend/cpu/gemm/integer_dot.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/thread_pool.h"
#include "core/backend.h"
#include "lowering/decompose.h"

namespace tw::cpu {
namespace {

using Integers = Vector<int32_t>;

/// The depth that one instruction multiplies.
constexpr int kStep = kLanes<int16_t>;
/// A tile of 5 rows by 2 columns takes 10 accumulators, 2 vectors of weights, 1 of activations and a product.
constexpr int kTileRows = 5;
constexpr int kBlockRows = 13 * kTileRows;
constexpr int kBlockColumns = 128;
/// A block's rows take at most 320 KB and its columns about 128 KB, so both stay in L2.
constexpr int kPackedElements = 160 << 10;
constexpr int kWeightBytes = 128 << 10;
constexpr int kMaxDepth = kPackedElements / kTileRows;

struct IntegerScratch {
  /// Tiles of [depth / kStep, rows, kStep], so that the kernel needs one pointer for all its rows.
  alignas(64) int16_t packed[kPackedElements];
  int16_t gathered[kMaxDepth + kStep];
  alignas(64) int32_t sums[kBlockRows * kBlockColumns];
  alignas(64) float scaled[kBlockRows * kBlockColumns];
  int32_t row_sums[kBlockRows];
};

/// Columns of the right operand, each contiguous.
struct Columns {
  const std::byte* first;
  ptrdiff_t pitch;
  int count;
};

/// The dot products of a tile's rows with each column. Each accumulator holds four parts of one sum.
template <class Byte, int kRows>
void integer_kernel(const int16_t* tile, int steps, const Columns& columns, int32_t* sums, int width) {
  constexpr int kColumns = kRows <= 2 ? 4 : 2;
  const Tag<int32_t> d;
  const auto fold = [&](Integers x, Integers y) { return hn::InterleaveLower(d, x, y) + hn::InterleaveUpper(d, x, y); };
  const auto [first, pitch, count] = columns;
  const int16_t* const end = tile + steps * kRows * kStep;
  for (int column = 0; column < count; column += kColumns, sums += kColumns) {
    const Byte* b[kColumns];
    Integers dots[kRows][kColumns];
    for (int j = 0; j < kColumns; ++j) {
      b[j] = reinterpret_cast<const Byte*>(first + std::min(column + j, count - 1) * pitch);
      for (auto& row : dots) row[j] = zero(d);
    }
    const int16_t* a = tile;
#pragma clang loop unroll(disable)
    do {
      Vector<int16_t> weights[kColumns];
      for (int j = 0; j < kColumns; ++j) weights[j] = load_bytes(std::exchange(b[j], b[j] + kStep));
      for (int row = 0; row < kRows; ++row) {
        const auto activations = load(a + row * kStep);
        for (int j = 0; j < kColumns; ++j)
          dots[row][j] = dots[row][j] + hn::WidenMulPairwiseAdd(d, activations, weights[j]);
      }
    } while ((a += kRows * kStep) != end);
    for (int row = 0; row < kRows; ++row) {
      if constexpr (kColumns == 4) {
        store<int32_t>(fold(fold(dots[row][0], dots[row][2]), fold(dots[row][1], dots[row][3])), sums + row * width);
      } else {
        const Integers halves = fold(dots[row][0], dots[row][1]);
        hn::StoreU(hn::LowerHalf(halves + hn::Shuffle1032(halves)), hn::Full64<int32_t>(), sums + row * width);
      }
    }
  }
}

/// A table keeps the kernels real calls, as in micro_kernel.h.
template <class Byte>
constexpr std::array kIntegerKernels{integer_kernel<Byte, 1>, integer_kernel<Byte, 2>, integer_kernel<Byte, 3>,
                                     integer_kernel<Byte, 4>, integer_kernel<Byte, kTileRows>};

/// Copies a row into its tile, with zeros up to a whole step, and returns its sum.
HWY_NOINLINE int32_t pack_row(const int16_t* from, int depth, int tile_rows, int16_t* to) {
  const Tag<int16_t> d;
  const auto ones = splat(d, 1);
  Integers total = zero(Tag<int32_t>());
  for (int k = 0; k < depth; k += kStep, to += tile_rows * kStep) {
    auto values = load(from + k);
    if (k + kStep > depth) values = hn::IfThenElseZero(hn::FirstN(d, depth - k), values);
    store<int16_t>(values, to);
    total = total + hn::WidenMulPairwiseAdd(Tag<int32_t>(), values, ones);
  }
  return hn::ReduceSum(Tag<int32_t>(), total);
}

/// A value for each column of each batch, or one for all.
template <class T>
struct ColumnParameter {
  const T* values = nullptr;
  ptrdiff_t step = 0;
  ptrdiff_t batch_step = 0;

  /// The parameter varies along `dim`, which spans `columns_per_batch` for each batch, or 0 if the batches share it.
  ColumnParameter(const View& view, int dim, int64_t columns_per_batch) {
    if (!view) return;
    values = view.data<T>();
    step = view.strides[dim];
    batch_step = step * columns_per_batch;
  }

  T at(int64_t batch, int64_t column, T fallback) const {
    return values != nullptr ? values[batch * batch_step + column * step] : fallback;
  }
};

/// A contraction whose `a` is centred, and whose `b` has 8 bits.
class IntegerContraction {
 public:
  IntegerContraction(const Contraction& product, float a_scale, ColumnParameter<uint8_t> zero_points,
                     ColumnParameter<float> scales)
      : product_(product),
        b_view_(column_major(product)),
        a_(product.a, product.batch_rank, product.depth_start()),
        b_(b_view_, product.batch_rank),
        depth_(static_cast<int>(a_.columns.size())),
        padded_depth_(static_cast<int>(round_up(depth_, kStep))),
        is_signed_(product.b.dtype() == DType::Int8),
        a_scale_(a_scale),
        zero_points_(zero_points),
        scales_(scales) {
    if (product.out.dtype() == DType::Float32) {
      scaled_epilogue_.emplace(product.epilogue, product.out, product.batch_rank);
    } else {
      epilogue_.emplace(product.epilogue, product.out, product.batch_rank);
    }
  }

  void run() const {
    const int64_t rows = a_.rows.size();
    const int64_t columns = product_.columns();
    const int most_rows = std::min(kBlockRows, kPackedElements / padded_depth_ / kTileRows * kTileRows);
    const int64_t height = round_up(ceil_div(rows, ceil_div(rows, most_rows)), kTileRows);
    const int64_t bands = a_.batch.size() * ceil_div(rows, height);
    // Each task packs its own rows, so the columns are cut only until every thread has a few tasks.
    const int64_t wanted = thread_count() > 1 ? ceil_div(int64_t{2} * thread_count(), bands) : 1;
    const int64_t width = round_up(ceil_div(columns, wanted), 16);
    const int64_t parts = ceil_div(columns, width);
    const int64_t block_columns = std::clamp(kWeightBytes / padded_depth_ & -8, 8, kBlockColumns);
    const int64_t cost = std::min(rows, height) * width * depth_ / 4;
    parallel_ranges(bands * parts, cost, [&](int64_t begin, int64_t end, Scratch& scratch) {
      auto& memory = scratch.as<IntegerScratch>();
      for (int64_t task = begin; task < end; ++task) {
        const int64_t band = task / parts;
        const int64_t row = band % ceil_div(rows, height) * height;
        OutputBlock block{band / ceil_div(rows, height), row, static_cast<int>(std::min(height, rows - row))};
        pack_rows(block, memory);
        const int64_t stop = std::min(columns, (task % parts + 1) * width);
        for (block.column = task % parts * width; block.column < stop; block.column += block_columns) {
          block.columns = static_cast<int>(std::min(block_columns, stop - block.column));
          multiply(block, memory);
        }
      }
    });
  }

 private:
  /// `b`, or a copy of it, with each column contiguous.
  static View column_major(const Contraction& product) {
    const View& b = product.b;
    const Axis depth(b, product.batch_rank, b.rank() - 1);
    if (depth.shape.size() == 1 && (depth.step() == 1 || depth.size() == 1)) return b;
    const Dims dims = Dims::iota(b.rank());
    const Dims order =
        dims.first(product.batch_rank) + Dims{b.rank() - 1} + dims.slice(product.batch_rank, b.rank() - 1);
    View transposed = View::empty(b.shape, order, b.dtype(), Device::Cpu);
    copy(b, transposed);
    return transposed;
  }

  /// A row of `a` in one piece. For a convolution, this is im2col.
  const int16_t* contiguous_row(const int16_t* row, int16_t* buffer) const {
    const ptrdiff_t step = a_.columns.step();
    const auto run = static_cast<int>(a_.columns.shape.back());
    if (run == depth_ && step == 1) return row;
    StridedIterator position = a_.columns.from(0);
    for (int start = 0; start < depth_; start += run, position.advance(run)) {
      const int16_t* from = row + position.offset();
      if (step == 1) {
        for (int k = 0; k < run; k += kStep) store<int16_t>(load(from + k), buffer + start + k);
      } else {
        for (int k = 0; k < run; ++k) buffer[start + k] = from[k * step];
      }
    }
    return buffer;
  }

  void pack_rows(const OutputBlock& block, IntegerScratch& memory) const {
    const int16_t* a = product_.a.data<int16_t>() + a_.batch.offset(block.batch);
    StridedIterator position = a_.rows.from(block.row);
    for (int row = 0; row < block.rows; ++row, position.advance()) {
      const int tile = row / kTileRows * kTileRows;
      memory.row_sums[row] =
          pack_row(contiguous_row(a + position.offset(), memory.gathered), depth_,
                   std::min(kTileRows, block.rows - tile), memory.packed + tile * padded_depth_ + (row - tile) * kStep);
    }
  }

  void multiply(const OutputBlock& block, IntegerScratch& memory) const {
    const auto pitch = static_cast<ptrdiff_t>(b_.columns.step());
    const Columns columns{b_view_.bytes() + b_.batch.offset(block.batch) + block.column * pitch, pitch, block.columns};
    const auto width = static_cast<int>(round_up(block.columns, kLanes<int32_t>));
    const auto& kernels = is_signed_ ? kIntegerKernels<int8_t> : kIntegerKernels<uint8_t>;
    for (int row = 0; row < block.rows; row += kTileRows) {
      kernels[std::min(kTileRows, block.rows - row) - 1](memory.packed + row * padded_depth_, padded_depth_ / kStep,
                                                         columns, memory.sums + row * width, width);
    }
    finish(block, width, memory);
  }

  HWY_NOINLINE void finish(const OutputBlock& block, int width, IntegerScratch& memory) const {
    std::array<int32_t, kBlockColumns> zero_points{};
    std::array<float, kBlockColumns> factors{};
    for (int j = 0; j < block.columns; ++j) {
      const uint8_t bits = zero_points_.at(block.batch, block.column + j, 0);
      zero_points[j] = is_signed_ ? int32_t{static_cast<int8_t>(bits)} : int32_t{bits};
      factors[j] = a_scale_ * scales_.at(block.batch, block.column + j, 1);
    }
    const bool is_scaled = scaled_epilogue_.has_value();
    for (int row = 0; row < block.rows; ++row) {
      const Integers row_sum = splat(Tag<int32_t>(), memory.row_sums[row]);
      for (int j = 0, at = row * width; j < width; j += kLanes<int32_t>, at += kLanes<int32_t>) {
        const Integers sums = load(memory.sums + at) - load(&zero_points[j]) * row_sum;
        is_scaled ? store<float>(hn::ConvertTo(F32(), sums) * load(&factors[j]), memory.scaled + at)
                  : store<int32_t>(sums, memory.sums + at);
      }
    }
    if (scaled_epilogue_) (*scaled_epilogue_)(block, memory.scaled, width);
    if (epilogue_) (*epilogue_)(block, memory.sums, width);
  }

  const Contraction& product_;
  View b_view_;
  MatrixAxes a_;
  MatrixAxes b_;
  int depth_;
  int padded_depth_;
  bool is_signed_;
  float a_scale_;
  ColumnParameter<uint8_t> zero_points_;
  ColumnParameter<float> scales_;
  // One of these, by the dtype of the output.
  std::optional<BlockEpilogue<float>> scaled_epilogue_;
  std::optional<BlockEpilogue<int32_t>> epilogue_;
};

}  // namespace

void run(const IntegerGemm& command) {
  const auto& [a, b, epilogue, out] = command;
  const int64_t depth = a.values.shape.back();
  if (!has_usual_form(command) || depth == 0 || depth > kMaxDepth) return decompose(command);
  const auto [values, scale] = centre(a);
  const int columns = out.rank() - 1;
  const Contraction product{.a = values, .b = b.values, .out = out, .batch_rank = out.rank() - 2, .epilogue = epilogue};
  IntegerContraction(product, scale, {b.zero_point, columns, 0}, {b.scale, columns, 0}).run();
}

void run(const IntegerConvolution& command) {
  const auto& [input, weight, sliding, groups, epilogue, out] = command;
  // Short sums, such as a depthwise convolution's, do not repay adding up the lanes. Float32 kernels do them exactly.
  constexpr int64_t kLeastDepth = 64;
  const int64_t depth = numel(weight.values.shape.from(1));
  if (!has_usual_form(command) || depth < kLeastDepth || depth > kMaxDepth) return decompose(command);
  const auto [values, scale] = centre(input);
  const Contraction product = as_contraction({values, weight.values, sliding, groups, epilogue, false, out}, 1);
  IntegerContraction(product, scale, {weight.zero_point, 0, product.columns()}, {weight.scale, 1, product.columns()})
      .run();
}

}  // namespace tw::cpu
