// Attention in the manner of FlashAttention: a block of queries meets one block of keys at a time, and an online
// softmax rescales what has been summed so far. The scores never leave the cache.
#include <cmath>

#include "backend/cpu/copy.h"
#include "backend/cpu/few_queries.h"
#include "backend/cpu/gemm/epilogue.h"
#include "backend/cpu/gemm/packing.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/reduction.h"
#include "backend/cpu/simd/special_functions.h"
#include "backend/cpu/thread_pool.h"
#include "lowering/decompose.h"

namespace tw::cpu {
namespace {

constexpr int kStep = kLanes<float>;
constexpr int kPanelWidth = kTileColumns<float>;
/// Enough queries to repay packing a block of keys and values.
constexpr int kBlockQueries = 24 * kTileRows;
/// With fewer, as in decoding, keys and values are read where they lie.
constexpr int kFewestQueriesToPack = 4;
constexpr int kMaxBlockKeys = 256;
constexpr int kMaxHeadSize = 256;
/// A packed block of keys, and one of values, take 64 KB each at most.
constexpr int kPackedElements = 1 << 14;
/// The scores that a decomposed command holds at a time: 4 MB.
constexpr int64_t kChunkElements = 1 << 20;

/// One query's softmax so far.
struct RunningSoftmax {
  int end;  ///< The query sees no key from here on.
  float peak = -kInfinity;
  float total = 0;
};

struct AttentionScratch {
  alignas(64) float queries[kBlockQueries * kRowPitch];
  alignas(64) float keys[kPackedElements];
  alignas(64) float values[kPackedElements];
  alignas(64) float scores[kTileRows * kMaxBlockKeys];
  alignas(64) float weights[kTileRows * kRowPitch];
  alignas(64) float sums[kBlockQueries * kMaxHeadSize];
  std::array<RunningSoftmax, kBlockQueries> softmaxes;
};

/// One query's row of the mask. At most one of the pointers is set.
struct MaskRow {
  const float* addends = nullptr;
  const bool* visible = nullptr;
  ptrdiff_t step = 0;

  float operator[](int key) const {
    if (addends != nullptr) return addends[key * step];
    return visible == nullptr || visible[key * step] ? 0 : -kInfinity;
  }
};

/// Scales and masks `count` scores of keys from `first` on, and hides the rest of their last vector.
HWY_NOINLINE void mask_scores(float* scores, int count, float scale, const MaskRow& mask, int first) {
  const F32 d;
  const auto update = [&](const auto& addend) {
    for (int j = 0; j < count; j += kStep)
      store<float>(load(scores + j) * splat(d, scale) + addend(first + j), scores + j);
  };
  if (mask.step == 1 && mask.addends != nullptr) {
    update([&](int key) { return load(mask.addends + key); });
  } else if (mask.step == 1) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(mask.visible);
    const Tag<int32_t> integers;
    update([&](int key) {
      const auto visible = hn::PromoteTo(integers, hn::LoadU(hn::Rebind<uint8_t, F32>(), bytes + key));
      return hn::IfThenElseZero(hn::RebindMask(d, visible == zero(integers)), splat(d, -kInfinity));
    });
  } else {
    update([&](int /*key*/) { return zero(d); });
    for (int j = 0; j < count && (mask.addends != nullptr || mask.visible != nullptr); ++j)
      scores[j] += mask[first + j];
  }
  for (int j = count; j % kStep != 0; ++j) scores[j] = -kInfinity;
}

/// Adds a block of scores to a running softmax, and writes their unnormalised weights. If the peak has risen, it
/// rescales the query's `width` sums to match.
HWY_NOINLINE void absorb_scores(const float* scores, int count, RunningSoftmax& softmax, float* weights, float* sums,
                                int width) {
  const F32 d;
  // Whether or not this keeps a NaN, the total below does.
  const float block_peak = reduce_run([](Floats a, Floats b) { return at_least(a, b); }, scores, count);
  if (block_peak > softmax.peak) {
    if (softmax.total != 0) {
      const Floats factor = exp_nonpositive(d, splat(d, softmax.peak - block_peak));
      for (int j = 0; j < width; j += kStep) store<float>(load(sums + j) * factor, sums + j);
      softmax.total *= hn::GetLane(factor);
    }
    softmax.peak = block_peak;
  }
  const Floats peak = splat(d, softmax.peak == -kInfinity ? 0 : softmax.peak);
  Floats total = zero(d);
  for (int j = 0; j < count; j += kStep) {
    const Floats weight = exp_nonpositive(d, load(scores + j) - peak);
    store<float>(weight, weights + j);
    total = total + weight;
  }
  softmax.total += hn::ReduceSum(d, total);
}

class FlashAttention {
 public:
  explicit FlashAttention(const Attention& command)
      : operands_(command.operands),
        batch_rank_(command.out.rank() - 2),
        query_(operands_.query, batch_rank_),
        key_(operands_.key, batch_rank_),
        value_(operands_.value, batch_rank_),
        mask_(operands_.mask ? operands_.mask : operands_.query, batch_rank_),
        out_(command.out.data<float>()),
        queries_(static_cast<int>(query_.rows.size())),
        keys_(static_cast<int>(key_.rows.size())),
        depth_(static_cast<int>(query_.columns.size())),
        width_(static_cast<int>(value_.columns.size())),
        padded_width_(static_cast<int>(round_up(width_, kPanelWidth))),
        block_keys_(
            std::min(kMaxBlockKeys, kPackedElements / std::max(depth_, padded_width_) / kPanelWidth * kPanelWidth)) {}

  void run() const {
    const int64_t blocks = ceil_div(queries_, kBlockQueries);
    const int64_t cost = int64_t{std::min(queries_, kBlockQueries)} * keys_ * (depth_ + width_) / kStep;
    parallel_ranges(query_.batch.size() * blocks, cost, [&](int64_t begin, int64_t end, Scratch& scratch) {
      for (int64_t task = begin; task < end; ++task) {
        attend(task / blocks, static_cast<int>(task % blocks) * kBlockQueries, scratch.as<AttentionScratch>());
      }
    });
  }

 private:
  /// The first elements of one batch item's operands.
  struct Head {
    const float* query;
    const float* key;
    const float* value;
    int64_t mask_offset;
  };

  MaskRow mask_row(const Head& head, int query) const {
    const View& mask = operands_.mask;
    if (!mask) return {};
    const int64_t offset = head.mask_offset + query * mask_.rows.step();
    const auto step = static_cast<ptrdiff_t>(mask_.columns.step());
    if (mask.dtype() == DType::Bool) return {.visible = mask.data<bool>() + offset, .step = step};
    return {.addends = mask.data<float>() + offset, .step = step};
  }

  /// Hidden keys at the end of a row cost nothing, so a cache that is partly filled costs only its valid length.
  int visible_end(const Head& head, int query) const {
    const MaskRow mask = mask_row(head, query);
    int end = operands_.is_causal ? std::min(keys_, query + 1) : keys_;
    while (end > 0 && mask[end - 1] == -kInfinity) --end;
    return end;
  }

  /// Turns a query's scores for a block of `count` keys into weights. Those of the keys that it cannot see are 0.
  void weigh(const Head& head, int query, int first_key, int count, float* scores, float* weights,
             AttentionScratch& scratch) const {
    const int row = query % kBlockQueries;
    RunningSoftmax& softmax = scratch.softmaxes[row];
    const int visible = std::clamp(softmax.end - first_key, 0, count);
    if (visible > 0) {
      mask_scores(scores, visible, static_cast<float>(operands_.scale), mask_row(head, query), first_key);
      absorb_scores(scores, visible, softmax, weights, scratch.sums + row * padded_width_, padded_width_);
    }
    for (auto j = static_cast<int>(round_up(visible, kStep)); j < count; j += kStep)
      store<float>(zero(F32()), weights + j);
  }

  void attend(int64_t batch, int first, AttentionScratch& scratch) const {
    const Head head{operands_.query.data<float>() + query_.batch.offset(batch),
                    operands_.key.data<float>() + key_.batch.offset(batch),
                    operands_.value.data<float>() + value_.batch.offset(batch), mask_.batch.offset(batch)};
    const int rows = std::min(kBlockQueries, queries_ - first);
    for (int row = 0; row < rows; ++row) scratch.softmaxes[row] = {visible_end(head, first + row)};
    std::fill_n(scratch.sums, rows * padded_width_, 0);

    const bool has_contiguous_rows =
        query_.columns.step() == 1 && key_.columns.step() == 1 && value_.columns.step() == 1;
    if (rows < kFewestQueriesToPack && has_contiguous_rows && depth_ % kStep == 0) {
      attend_in_place(head, first, rows, scratch);
    } else {
      attend_by_gemm(head, first, rows, scratch);
    }

    for (int row = 0; row < rows; ++row) {
      const float total = scratch.softmaxes[row].total;
      const Floats factor = splat(F32(), 1 / total);
      transform_run<1>(scratch.sums + row * padded_width_, out_ + (batch * queries_ + first + row) * width_, width_,
                       [&](Floats sum) { return total == 0 ? zero(F32()) : sum * factor; });
    }
  }

  /// None of `count` queries, from `row` of the block, sees a key from here on.
  static int last_end(const AttentionScratch& scratch, int row, int count) {
    return std::ranges::max(std::span(scratch.softmaxes).subspan(row, count), {}, &RunningSoftmax::end).end;
  }

  void attend_in_place(const Head& head, int first, int rows, AttentionScratch& scratch) const {
    constexpr std::array kScore{score_keys<1>, score_keys<2>, score_keys<3>};
    constexpr std::array kWeigh{weigh_values<1>, weigh_values<2>, weigh_values<3>};
    const auto rows_from = [](const float* start, const MatrixAxes& axes, int row) {
      const auto pitch = static_cast<ptrdiff_t>(axes.rows.step());
      return PitchedRows<const float>{start + row * pitch, pitch};
    };
    const PitchedRows<float> scores{scratch.scores, kMaxBlockKeys};
    const PitchedRows<float> weights{scratch.weights, kRowPitch};
    for (int key = 0, end = last_end(scratch, 0, rows); key < end; key += kMaxBlockKeys) {
      const int count = std::min(kMaxBlockKeys, end - key);
      kScore[rows - 1](rows_from(head.query, query_, first), rows_from(head.key, key_, key), count, depth_, scores);
      for (int row = 0; row < rows; ++row) weigh(head, first + row, key, count, scores[row], weights[row], scratch);
      kWeigh[rows - 1](weights, rows_from(head.value, value_, key), count, width_, {scratch.sums, padded_width_});
    }
  }

  void attend_by_gemm(const Head& head, int first, int rows, AttentionScratch& scratch) const {
    const Depths depths(query_.columns, 0, depth_);
    pack_rows(head.query, Lanes(query_.rows, first, rows), 0, rows, depths, scratch.queries);
    for (int key = 0, end = last_end(scratch, 0, rows); key < end; key += block_keys_) {
      const int count = std::min(block_keys_, end - key);
      pack_panels<kPanelWidth>(head.key, Lanes(key_.rows, key, count, kPanelWidth), Depths(key_.columns, 0, depth_),
                               scratch.keys);
      pack_panels<kPanelWidth>(head.value, Lanes(value_.columns, 0, width_, kPanelWidth),
                               Depths(value_.rows, key, count), scratch.values);

      for (int row = 0; row < rows; row += kTileRows) {
        const int tile_rows = std::min(kTileRows, rows - row);
        const int visible = std::min(count, last_end(scratch, row, tile_rows) - key);
        if (visible <= 0) continue;
        const auto kernel = kMicroKernels<float>[tile_rows - 1];
        const auto pitch = static_cast<int>(round_up(visible, kPanelWidth));
        kernel(scratch.queries + row * kRowPitch, scratch.keys, depth_, scratch.scores, pitch, false, nullptr);
        for (int i = 0; i < tile_rows; ++i) {
          weigh(head, first + row + i, key, count, scratch.scores + i * pitch, scratch.weights + i * kRowPitch,
                scratch);
        }
        kernel(scratch.weights, scratch.values, count, scratch.sums + row * padded_width_, padded_width_, true,
               nullptr);
      }
    }
  }

  const AttentionOperands& operands_;
  int batch_rank_;
  MatrixAxes query_;
  MatrixAxes key_;
  MatrixAxes value_;
  MatrixAxes mask_;
  float* out_;
  int queries_;
  int keys_;
  int depth_;
  int width_;
  int padded_width_;
  int block_keys_;
};

/// If each head has one query, the heads that share their keys and values become queries of one head, which reads them
/// only once.
Attention with_heads_as_queries(Attention command) {
  auto& [query, key, value, mask, is_causal, scale] = command.operands;
  const int heads = query.rank() - 3;
  if (heads < 0 || is_causal || query.shape[heads + 1] != 1 || key.strides[heads] != 0 || value.strides[heads] != 0)
    return command;
  for (View* view : {&query, &mask, &command.out}) {
    if (*view) *view = view->select(heads + 1, 0);
  }
  for (View* view : {&key, &value}) *view = view->select(heads, 0);
  return command;
}

}  // namespace

void run(const Attention& command) {
  const int64_t head_size = std::max(command.operands.query.shape.back(), command.out.shape.back());
  if (command.out.dtype() != DType::Float32 || head_size > kMaxHeadSize) return decompose(command, kChunkElements);
  FlashAttention(with_heads_as_queries(command)).run();
}

void run(const AttentionGradient& command) { decompose(command, kChunkElements); }

}  // namespace tw::cpu
