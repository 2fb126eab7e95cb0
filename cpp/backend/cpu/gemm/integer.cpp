#include "backend/cpu/gemm/integer.h"

#include "backend/cpu/gemm/integer_kernels.h"
#include "backend/cpu/gemm/seven_bit_rows.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {
namespace {

/// The depth that one instruction multiplies.
constexpr int kStep = kLanes<int16_t>;
constexpr int kTileRows = kIntegerTileRows;
constexpr int kBlockRows = 13 * kTileRows;
constexpr int kBlockColumns = BlockEpilogue<float>::kMaxColumns;
/// A block's rows take at most 320 KB and its columns about 128 KB, so both stay in L2.
constexpr int kPackedElements = 160 << 10;
constexpr int kWeightBytes = 128 << 10;
static_assert(kTileRows * kMaxIntegerDepth <= kPackedElements);

using NarrowRows = SevenBitRows<kBlockRows, kPackedElements>;

struct IntegerScratch {
  /// A block's rows, in 16 bits or, for `narrow`, in bytes.
  alignas(64) int16_t packed[kPackedElements];
  int16_t gathered[kMaxIntegerDepth + kLanes<int8_t>];
  alignas(64) int32_t sums[(kBlockRows + 1) * kBlockColumns];
  alignas(64) float floats[kBlockRows * kBlockColumns];
  int32_t row_sums[kBlockRows];
  NarrowRows narrow;
};

/// Copies a row into its tile, with zeros up to a whole step, and returns its sum.
HWY_NOINLINE int32_t pack_row(const int16_t* from, int depth, PackedRow<int16_t> to) {
  const Tag<int16_t> d;
  const auto ones = splat(d, 1);
  auto total = zero(Tag<int32_t>());
  for (int k = 0; k < depth; k += kStep, to.first += to.step) {
    auto values = load(from + k);
    if (k + kStep > depth) values = hn::IfThenElseZero(hn::FirstN(d, depth - k), values);
    store<int16_t>(values, to.first);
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
        const bool is_narrow = kHasByteDot && block.rows >= NarrowRows::kFewestRows && pack_narrow(block, memory);
        if (!is_narrow) pack_wide(block, memory);
        const int64_t stop = std::min(columns, (task % parts + 1) * width);
        for (block.column = task % parts * width; block.column < stop; block.column += block_columns) {
          block.columns = static_cast<int>(std::min(block_columns, stop - block.column));
          product_.b.dtype() == DType::Int8 ? multiply<int8_t>(block, is_narrow, memory)
                                            : multiply<uint8_t>(block, is_narrow, memory);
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

  /// Calls `pack(row, elements)` for the block's rows, until it gives no sum. Returns whether it packed them all.
  bool pack_rows(const OutputBlock& block, IntegerScratch& memory, const auto& pack) const {
    const int16_t* a = product_.a.data<int16_t>() + a_.batch.offset(block.batch);
    StridedIterator position = a_.rows.from(block.row);
    for (int row = 0; row < block.rows; ++row, position.advance()) {
      const std::optional<int32_t> sum = pack(row, contiguous_row(a + position.offset(), memory.gathered));
      if (!sum) return false;
      memory.row_sums[row] = *sum;
    }
    return true;
  }

  void pack_wide(const OutputBlock& block, IntegerScratch& memory) const {
    pack_rows(block, memory, [&](int row, const int16_t* from) {
      return pack_row(from, depth_, {memory.packed, row, block.rows, padded_depth_});
    });
  }

  bool pack_narrow(const OutputBlock& block, IntegerScratch& memory) const {
    memory.narrow.reset(reinterpret_cast<int8_t*>(memory.packed), block.rows, depth_);
    return pack_rows(block, memory, [&](int row, const int16_t* from) { return memory.narrow.pack(row, from); });
  }

  template <class Byte>
  void multiply(const OutputBlock& block, bool is_narrow, IntegerScratch& memory) const {
    const View& b = product_.b;
    const int size = item_size(b.dtype());
    const auto pitch = static_cast<ptrdiff_t>(b_.columns.step() * size);
    const ByteColumns columns{b.bytes() + b_.batch.offset(block.batch) * size + block.column * pitch, pitch,
                              block.columns};
    const auto width = static_cast<int>(round_up(block.columns, kLanes<int32_t>));
    if (kHasByteDot && is_narrow) {
      memory.narrow.multiply<Byte>(columns, memory.row_sums, memory.sums, width);
    } else {
      multiply_tiles<int16_t, Byte>(memory.packed, block.rows, padded_depth_, columns, memory.sums, width);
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
