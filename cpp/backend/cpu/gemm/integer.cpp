#include "backend/cpu/gemm/integer.h"

#include "backend/cpu/simd/conversions.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {
namespace {

using Integers = Vector<int32_t>;

/// The depth that one instruction multiplies.
constexpr int kStep = kLanes<int16_t>;
/// A tile of 5 rows by 2 columns takes 10 accumulators, 2 vectors of weights, 1 of activations and a product.
constexpr int kTileRows = 5;
constexpr int kBlockRows = 13 * kTileRows;
constexpr int kBlockColumns = BlockEpilogue<float>::kMaxColumns;
/// A block's rows take at most 320 KB and its columns about 128 KB, so both stay in L2.
constexpr int kPackedElements = 160 << 10;
constexpr int kWeightBytes = 128 << 10;
static_assert(kTileRows * kMaxIntegerDepth <= kPackedElements);

struct IntegerScratch {
  /// Tiles of [depth / kStep, rows, kStep], so that the kernel needs one pointer for all its rows.
  alignas(64) int16_t packed[kPackedElements];
  int16_t gathered[kMaxIntegerDepth + kStep];
  alignas(64) int32_t sums[kBlockRows * kBlockColumns];
  alignas(64) float floats[kBlockRows * kBlockColumns];
  int32_t row_sums[kBlockRows];
};

/// Columns of the right operand, each contiguous.
struct Columns {
  const std::byte* first;
  ptrdiff_t pitch;
  int count;
};

/// The dot products of a tile's rows with each column. Each accumulator holds four parts of one sum. The columns
/// that are read together lie far apart, for the reason that gemv_kernels.h gives.
template <class Byte, int kRows>
void integer_kernel(const int16_t* tile, int steps, const Columns& columns, int32_t* sums, int width) {
  constexpr int kColumns = kRows <= 2 ? 4 : 2;
  const Tag<int32_t> d;
  const auto fold = [&](Integers x, Integers y) { return hn::InterleaveLower(d, x, y) + hn::InterleaveUpper(d, x, y); };
  const auto [first, pitch, count] = columns;
  const int16_t* const end = tile + steps * kRows * kStep;
  const int spacing = width / kColumns;
  for (int column = 0; column < spacing; ++column, ++sums) {
    const Byte* b[kColumns];
    Integers dots[kRows][kColumns];
    for (int j = 0; j < kColumns; ++j) {
      b[j] = reinterpret_cast<const Byte*>(first + std::min(column + j * spacing, count - 1) * pitch);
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
      for (int j = 0; j < kColumns; j += 2) {
        const Integers halves = fold(dots[row][j], dots[row][j + 1]);
        const Integers pair = halves + hn::Shuffle1032(halves);
        sums[row * width + j * spacing] = hn::GetLane(pair);
        sums[row * width + (j + 1) * spacing] = hn::ExtractLane(pair, 1);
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

class IntegerContraction {
 public:
  IntegerContraction(const Contraction& product, const std::function<void(const IntegerSums&)>& finish)
      : product_(product),
        finish_(finish),
        a_(product.a, product.batch_rank, product.depth_start()),
        b_(product.b, product.batch_rank),
        depth_(static_cast<int>(a_.columns.size())),
        padded_depth_(static_cast<int>(round_up(depth_, kStep))) {}

  void run() const {
    const int64_t rows = a_.rows.size();
    const int64_t columns = product_.columns();
    const int most_rows = std::min(kBlockRows, kPackedElements / padded_depth_ / kTileRows * kTileRows);
    const int64_t height = round_up(ceil_div(rows, ceil_div(rows, most_rows)), kTileRows);
    const int64_t bands = a_.batch.size() * ceil_div(rows, height);
    // Each task packs its own rows, so the columns are cut only until every thread has a share.
    const int64_t wanted = thread_count() > 1 ? ceil_div(int64_t{rows > 1 ? 2 : 1} * thread_count(), bands) : 1;
    const int64_t width = round_up(ceil_div(columns, wanted), 16);
    const int64_t parts = ceil_div(columns, width);
    const int64_t block_columns = std::clamp(kWeightBytes / padded_depth_ & -8, 8, kBlockColumns);
    const int64_t cost = std::min(rows, height) * width * depth_;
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
    const View& b = product_.b;
    const int size = item_size(b.dtype());
    const auto pitch = static_cast<ptrdiff_t>(b_.columns.step() * size);
    const Columns columns{b.bytes() + b_.batch.offset(block.batch) * size + block.column * pitch, pitch, block.columns};
    const auto width = static_cast<int>(round_up(block.columns, kLanes<int32_t>));
    const auto& kernels = b.dtype() == DType::Int8 ? kIntegerKernels<int8_t> : kIntegerKernels<uint8_t>;
    for (int row = 0; row < block.rows; row += kTileRows) {
      kernels[std::min(kTileRows, block.rows - row) - 1](memory.packed + row * padded_depth_, padded_depth_ / kStep,
                                                         columns, memory.sums + row * width, width);
    }
    finish_({block, width, memory.sums, memory.floats, memory.row_sums});
  }

  const Contraction& product_;
  const std::function<void(const IntegerSums&)>& finish_;
  MatrixAxes a_;
  MatrixAxes b_;
  int depth_;
  int padded_depth_;
};

}  // namespace

void contract_integers(const Contraction& product, const std::function<void(const IntegerSums&)>& finish) {
  IntegerContraction(product, finish).run();
}

}  // namespace tw::cpu
