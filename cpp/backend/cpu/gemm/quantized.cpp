// Products with 8- and 4-bit weights. As in ggml, activations are rounded to 8 bits in blocks, and a block's sum is
//
//   activation scale * weight scale * (codes . activation codes) + weight offset * (sum of the activations).
#include "backend/cpu/gemm/quantized.h"

#include <cstring>

#include "backend/cpu/gemm/epilogue.h"
#include "backend/cpu/gemm/integer_dot.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/transpose.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {
namespace {

constexpr int kStep = kLanes<float>;
/// A tile of 4 rows by 2 vectors has 8 integer accumulators. Its float sums stay in L1, and are updated once a block.
constexpr int kRows = 4;
constexpr int kColumns = 2 * kStep;
/// With fewer rows than a tile, reading the weights once for each row is quicker than unpacking them.
constexpr int kFewestRowsToUnpack = kRows;
constexpr int kTaskRows = 256;
constexpr int kMaxTaskColumns = 64;
constexpr int kMaxBlocks = 1024;
/// Padded, so that the rows of `factors` avoid x86's 4K aliasing.
constexpr int kFactorPitch = kMaxBlocks + 80;

/// A block of each of `kColumns` weight rows, unpacked so that every 32-bit lane belongs to one of them.
template <class Dot>
struct PanelBlock {
  static constexpr int kSteps = kStep * Dot::kPlanes;
  Vector<typename Dot::Lane> codes[kSteps][2];
  float scales[kColumns];
  float offsets[kColumns];
};

template <class Dot>
struct QuantizedScratch {
  PanelBlock<Dot> panel[kMaxBlocks];
  alignas(64) float sums[kTaskRows * kMaxTaskColumns];
  /// For GEMV: the product of the two scales, for each block of `kStep` weight rows.
  alignas(64) float factors[kFactorPitch * kStep];
};

/// The dot products of a row of activations with `kStep` weight rows. Each starts from the lanes of its `initial`.
template <class Dot>
HWY_NOINLINE Floats gemv_kernel(const typename Dot::Lane* a, const RowPointers<uint32_t>& weight_rows,
                                const float* factors, const Floats* initial, int blocks) {
  const F32 d;
  const RowPointers<uint32_t> rows = weight_rows;
  Floats totals[kStep];
  for (int row = 0; row < kStep; ++row) totals[row] = initial[row];
  const int words = blocks * Dot::kPackedVectors * kStep;
#pragma clang loop unroll(disable)
  for (int word = 0; word != words; word += Dot::kPackedVectors * kStep, a += Dot::kBlock, ++factors) {
    for (int row = 0; row < kStep; ++row) {
      typename Dot::Sums dot;
      for (int i = 0; i < Dot::kPlanes; ++i) {
        const auto packed = load(rows[row] + word + i / Dot::kPlanesPerVector * kStep);
        const auto products =
            Dot::multiply(load(a + i * kLanes<typename Dot::Lane>), Dot::plane(packed, i % Dot::kPlanesPerVector));
        dot = i == 0 ? products : dot + products;
      }
      totals[row] = multiply_add(Dot::to_floats(dot), splat(d, factors[row * kFactorPitch]), totals[row]);
    }
  }
  return sums_of_lanes(totals);
}

/// For `kStep` weight rows, writes the factors of `gemv_kernel`, and what the offsets add to each dot product. There
/// are no `lookups` if each block is a group.
template <class Stored>
HWY_NOINLINE void prepare_gemv(const RowPointers<Stored>& scale_rows, const RowPointers<Stored>& offset_rows,
                               const GroupLookup* lookups, const float* a_scales, const float* a_sums, int blocks,
                               float* factors, Floats* initial) {
  const F32 d;
  const RowPointers<Stored> scales = scale_rows;
  const RowPointers<Stored> offsets = offset_rows;
  Floats totals[kStep];
  for (Floats& total : totals) total = zero(d);
  const auto prepare = [&](const auto& for_blocks) {
    // Scales and offsets have separate loops, because their eight row pointers would spill from registers.
    for (int block = 0; block < blocks; block += kStep) {
      const Floats scale = load(a_scales + block);
      for (int row = 0; row < kStep; ++row)
        store<float>(for_blocks(scales[row], block) * scale, factors + row * kFactorPitch + block);
    }
    for (int block = 0; block + kStep <= blocks; block += kStep) {
      const Floats sum = load(a_sums + block);
      for (int row = 0; row < kStep; ++row)
        totals[row] = multiply_add(for_blocks(offsets[row], block), sum, totals[row]);
    }
    if (const int block = blocks & -kStep; block < blocks) {
      const auto is_inside = hn::FirstN(d, blocks - block);  // What lies beyond a row may be NaN.
      const Floats sum = load(a_sums + block);
      for (int row = 0; row < kStep; ++row)
        totals[row] = totals[row] + hn::IfThenElseZero(is_inside, for_blocks(offsets[row], block) * sum);
    }
  };
  if (lookups == nullptr) {
    prepare([](const Stored* values, int block) { return load_as<float>(values + block); });
  } else {
    prepare([&](const Stored* values, int block) { return lookups[block / kStep].load(values); });
  }
  for (int row = 0; row < kStep; ++row) initial[row] = totals[row];
}

/// Adds the product of `kRows` rows of activations and a panel to a tile of `sums`, whose rows are `pitch` apart.
template <class Dot>
HWY_NOINLINE void tile_kernel(const QuantizedRow<Dot>& first_row, const PanelBlock<Dot>* panel, int blocks, float* sums,
                              int pitch) {
  using Lane = typename Dot::Lane;
  constexpr int kLanesPerStep = sizeof(uint32_t) / sizeof(Lane);
  const F32 d;
  const QuantizedRow<Dot> a = first_row;
  const int row_length = blocks * Dot::kBlock;
  for (int block = 0; block < blocks; ++block, ++panel) {
    typename Dot::Sums dots[kRows][2];
    for (auto& row : dots) row[0] = row[1] = zero(hn::DFromV<typename Dot::Sums>());
    const Lane* codes = a.codes + block * Dot::kBlock;
#pragma clang loop unroll(disable)
    for (const auto& weights : panel->codes) {
      for (int row = 0; row < kRows; ++row) {
        uint32_t word = 0;
        std::memcpy(&word, codes + row * row_length, sizeof(word));
        const auto activations = hn::BitCast(Tag<Lane>(), splat(Tag<uint32_t>(), word));
        for (int v = 0; v < 2; ++v) dots[row][v] = dots[row][v] + Dot::multiply(activations, weights[v]);
      }
      codes += kLanesPerStep;
    }
    for (int row = 0; row < kRows; ++row) {
      const Floats scale = splat(d, a.scales[row * blocks + block]);
      const Floats sum = splat(d, a.sums[row * blocks + block]);
      for (int v = 0; v < 2; ++v) {
        float* to = sums + row * pitch + v * kStep;
        const Floats shifted = multiply_add(load(panel->offsets + v * kStep), sum, load(to));
        store<float>(multiply_add(Dot::to_floats(dots[row][v]) * scale, load(panel->scales + v * kStep), shifted), to);
      }
    }
  }
}

template <class Dot>
class IntegerProduct {
 public:
  explicit IntegerProduct(const QuantizedGemm& command)
      : command_(command),
        weight_(command.weight),
        rows_(command.out.shape[0]),
        columns_(command.out.shape[1]),
        blocks_(static_cast<int>(weight_.columns() / Dot::kBlock)),
        blocks_per_group_(static_cast<int>(weight_.group_size() / Dot::kBlock)),
        lookups_(blocks_per_group_ > 1 ? group_lookups(blocks_, blocks_per_group_) : std::vector<GroupLookup>()) {
    // The last tile reads whole rows of zeros beyond the real ones.
    const int64_t padded_rows = rows_ < kFewestRowsToUnpack ? rows_ : round_up(rows_, kRows);
    const auto allocate = padded_rows > rows_ ? View::zeros : static_cast<decltype(&View::zeros)>(View::empty);
    codes_ = allocate({padded_rows, weight_.columns()}, sizeof(typename Dot::Lane) == 1 ? DType::Int8 : DType::Int16,
                      Device::Cpu);
    statistics_ = allocate({2, padded_rows, blocks_}, DType::Float32, Device::Cpu);
    const float* a = command.a.data<float>();
    parallel_ranges(rows_, weight_.columns(), [&](int64_t begin, int64_t end, Scratch&) {
      for (int64_t row = begin; row < end; ++row) quantize_row(a + row * weight_.columns(), blocks_, activations(row));
    });
  }

  void run() const {
    if (rows_ >= kFewestRowsToUnpack) return run_tiles();
    quantized_gemv(command_, [&](int64_t row, int64_t column, int spacing, Scratch& scratch) {
      return visit_float32_storage(weight_.scales.dtype(), [&]<class Stored>(Stored) {
        return dot_products<Stored>(row, column, spacing, scratch.as<QuantizedScratch<Dot>>().factors);
      });
    });
  }

 private:
  void run_tiles() const {
    const BlockEpilogue<float> epilogue(command_.epilogue, command_.out, 0);
    const int64_t row_blocks = ceil_div(rows_, kTaskRows);
    const int64_t width = std::min<int64_t>(kMaxTaskColumns, round_up(ceil_div(columns_, thread_count()), kColumns));
    const int64_t cost = std::min<int64_t>(rows_, kTaskRows) * width * weight_.columns() / 8;
    parallel_ranges(row_blocks * ceil_div(columns_, width), cost, [&](int64_t begin, int64_t end, Scratch& scratch) {
      auto& memory = scratch.as<QuantizedScratch<Dot>>();
      for (int64_t task = begin; task < end; ++task) {
        const int64_t row = task % row_blocks * kTaskRows;
        const int64_t column = task / row_blocks * width;
        const OutputBlock block{0, row, static_cast<int>(std::min<int64_t>(kTaskRows, rows_ - row)), column,
                                static_cast<int>(std::min(width, columns_ - column))};
        const auto pitch = static_cast<int>(round_up(block.columns, kColumns));
        visit_float32_storage(weight_.scales.dtype(),
                              [&]<class Stored>(Stored) { multiply_by_tiles<Stored>(block, pitch, memory); });
        epilogue(block, memory.sums, pitch);
      }
    });
  }

  QuantizedRow<Dot> activations(int64_t row) const {
    float* scales = statistics_.data<float>() + row * blocks_;
    return {codes_.data<typename Dot::Lane>() + row * weight_.columns(), scales, scales + statistics_.strides[0]};
  }

  template <class Stored>
  HWY_INLINE Floats dot_products(int64_t row, int64_t column, int spacing, float* factors) const {
    const QuantizedRow<Dot> a = activations(row);
    Floats initial[kStep];
    prepare_gemv(weight_rows<Stored>(weight_.scales, column, spacing),
                 weight_rows<Stored>(weight_.offsets, column, spacing), lookups_.empty() ? nullptr : lookups_.data(),
                 a.scales, a.sums, blocks_, factors, initial);
    return gemv_kernel<Dot>(a.codes, weight_rows<uint32_t>(weight_.codes, column, spacing), factors, initial, blocks_);
  }

  HWY_NOINLINE void unpack_codes(int64_t column, PanelBlock<Dot>* panel) const {
    for (int v = 0; v < 2; ++v) {
      const RowPointers<uint32_t> rows = weight_rows<uint32_t>(weight_.codes, column + v * kStep);
      for (int vector = 0; vector < blocks_ * Dot::kPackedVectors; ++vector) {
        uint32_t words[kStep][kStep];
        transpose_square([&](int i) { return rows[i] + vector * kStep; }, words[0], kStep);
        auto* codes =
            panel[vector / Dot::kPackedVectors].codes + vector % Dot::kPackedVectors * Dot::kPlanesPerVector * kStep;
        for (int step = 0; step < Dot::kPlanesPerVector * kStep; ++step)
          codes[step][v] = Dot::plane(load(words[step % kStep]), step / kStep);
      }
    }
  }

  template <class Stored>
  void unpack_scales(int64_t column, PanelBlock<Dot>* panel) const {
    if (blocks_per_group_ == 1) {
      constexpr int kPitch = sizeof(PanelBlock<Dot>) / sizeof(float);
      for (int i = 0; i < kColumns; i += kStep) {
        transpose_rows(weight_rows<Stored>(weight_.scales, column + i), 0, blocks_, panel->scales + i, kPitch);
        transpose_rows(weight_rows<Stored>(weight_.offsets, column + i), 0, blocks_, panel->offsets + i, kPitch);
      }
      return;
    }
    for (int i = 0; i < kColumns; ++i) {
      const Stored* scales = weight_rows<Stored>(weight_.scales, column + i)[0];
      const Stored* offsets = weight_rows<Stored>(weight_.offsets, column + i)[0];
      for (int block = 0; block < blocks_; ++scales, ++offsets) {
        for (const int end = block + blocks_per_group_; block < end; ++block) {
          panel[block].scales[i] = convert<float>(*scales);
          panel[block].offsets[i] = convert<float>(*offsets);
        }
      }
    }
  }

  template <class Stored>
  void multiply_by_tiles(const OutputBlock& block, int pitch, QuantizedScratch<Dot>& memory) const {
    std::fill_n(memory.sums, round_up(block.rows, kRows) * pitch, 0);
    for (int j = 0; j < block.columns; j += kColumns) {
      unpack_codes(block.column + j, memory.panel);
      unpack_scales<Stored>(block.column + j, memory.panel);
      for (int row = 0; row < block.rows; row += kRows) {
        tile_kernel<Dot>(activations(block.row + row), memory.panel, blocks_, memory.sums + row * pitch + j, pitch);
      }
    }
  }

  const QuantizedGemm& command_;
  const QuantizedMatrix& weight_;
  int64_t rows_;
  int64_t columns_;
  int blocks_;
  int blocks_per_group_;
  std::vector<GroupLookup> lookups_;
  View codes_;       ///< The activations' codes.
  View statistics_;  ///< Their scales, and then their sums.
};

template <class Dot>
bool try_blocks(const QuantizedGemm& command) {
  const QuantizedMatrix& weight = command.weight;
  const bool suits = weight.bits == Dot::kBits && weight.group_size() % Dot::kBlock == 0 &&
                     weight.columns() <= kMaxBlocks * Dot::kBlock;
  if (suits) IntegerProduct<Dot>(command).run();
  return suits;
}

}  // namespace

void run(const QuantizedGemm& command) {
  if (command.may_quantize_a && (try_whole_rows(command) || try_blocks<FourBitDot>(command) ||
                                 try_blocks<EightBitDot>(command) || try_blocks<ShortEightBitDot>(command))) {
    return;
  }
  multiply_in_floats(command);
}

}  // namespace tw::cpu
