#include "backend/cpu/gemm/epilogue.h"
#include "backend/cpu/gemm/micro_kernel.h"
#include "backend/cpu/gemm/packing.h"
#include "backend/cpu/gemm/products.h"
#include "backend/cpu/kernels.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {
namespace {

/// The working memory of one task, which computes one block of the output. Operands are packed into it, so the
/// micro-kernel never meets an edge or a stride. A 256 KB block of B stays in L2 while each 10 KB panel of A, in L1,
/// is multiplied by all of it.
template <class T>
struct GemmScratch {
  static constexpr int kColumns = BlockEpilogue<T>::kMaxColumns;
  /// Enough rows to repay bringing a block of B into the cache.
  static constexpr int kRows = 52 * kTileRows;
  /// How many rows of A are packed at a time. In a transposed A, neighbouring rows share cache lines.
  static constexpr int kBand = 8 * kTileRows;
  static constexpr int kElementsOfB = (256 << 10) / sizeof(T);

  alignas(64) T a[kBand * kRowPitch];
  alignas(64) T b[kElementsOfB];
  alignas(64) T c[kRows * kColumns];
};

/// The length of equal parts of `total`, each a multiple of `multiple`, of which there are about `parts`.
int part_length(int64_t total, int64_t parts, int multiple) {
  return static_cast<int>(round_up(ceil_div(total, parts), multiple));
}

/// A cache-blocked GEMM in the manner of GotoBLAS. For a convolution, packing A is im2col.
template <class T>
class BlockedGemm {
 public:
  explicit BlockedGemm(const Contraction& product, const PanelPacker* packer = nullptr)
      : product_(product),
        packer_(packer),
        a_(product.a, product.batch_rank, product.depth_start()),
        b_(product.b, product.batch_rank),
        epilogue_(product.epilogue, product.out, product.batch_rank),
        batches_(a_.batch.size()),
        rows_(a_.rows.size()),
        columns_(product.columns()),
        depth_(a_.columns.size()) {
    choose_blocks();
  }

  void run(const Ref<Storage>& packed_b) {
    const int64_t row_blocks = ceil_div(rows_, row_block_);
    const View& b = product_.b;
    if (packed_b || depth_ == 0) {
      packed_b_ = packed_b;
    } else if (product_.b_is_weight && b.dtype() == product_.out.dtype()) {  // A 16-bit weight is not kept widened.
      packed_b_ = b.storage->packed(b.offset, b.shape, b.strides, depth_block_, [&] { return pack_all_of_b(); });
    } else if (row_blocks > 1 && packer_ == nullptr &&
               batches_ * depth_ * round_up(columns_, kWidth) <= kMaxSharedElements) {
      packed_b_ = pack_all_of_b();
    }
    const int64_t column_blocks = ceil_div(columns_, column_block_);
    if (column_blocks >= kColumnBlocksToPrepackA && depth_block_ >= kMaxDepth / 2 &&
        batches_ * rows_ * depth_ <= kMaxSharedElements) {
      pack_all_of_a();
    }
    const int64_t cost = int64_t{row_block_} * column_block_ * (depth_ / kProductsPerOperation + 1);
    parallel_ranges(batches_ * row_blocks * column_blocks, cost, [&](int64_t begin, int64_t end, Scratch& scratch) {
      for (int64_t task = begin; task < end; ++task) {
        compute_block(task / row_blocks / column_blocks, task % row_blocks * row_block_,
                      task / row_blocks % column_blocks * column_block_, scratch.as<GemmScratch<T>>());
      }
    });
  }

  Ref<Storage> pack_all_of_b() const {
    const View packed = View::empty({batches_, depth_, round_up(columns_, kWidth)}, product_.out.dtype(), Device::Cpu);
    const int64_t depth_blocks = ceil_div(depth_, depth_block_);
    const int64_t column_blocks = ceil_div(columns_, column_block_);
    const int64_t blocks = batches_ * depth_blocks * column_blocks;
    parallel_ranges(blocks, int64_t{depth_block_} * column_block_, [&](int64_t begin, int64_t end, Scratch&) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t batch = task / column_blocks / depth_blocks;
        const int64_t k = task / column_blocks % depth_blocks * depth_block_;
        const int64_t column = task % column_blocks * column_block_;
        pack_b(batch, k, column, packed_block(*packed.storage, batch, k, column));
      }
    });
    return packed.storage;
  }

 private:
  static constexpr int kWidth = kTileColumns<T>;
  static constexpr int kProductsPerOperation = 8;
  /// An operand up to this size is packed once for all blocks. Of a larger one, each block packs its own part, to save
  /// memory.
  static constexpr int64_t kMaxSharedElements = 1 << 23;

  /// With this many blocks of columns, packing all of A beforehand is quicker than packing it again for each block.
  static constexpr int64_t kColumnBlocksToPrepackA = 3;

  void choose_blocks() {
    // A depth block made of whole contiguous runs of A can be packed with vector copies.
    const int run = static_cast<int>(a_.columns.shape.back());
    const int unit = packer_ != nullptr ? kPackerDepth : run > 0 && run <= kMaxDepth && run < depth_ ? run : 4;
    depth_block_ = part_length(depth_, std::max<int64_t>(1, ceil_div(depth_, kMaxDepth / unit * unit)), unit);

    int64_t row_parts = ceil_div(rows_, GemmScratch<T>::kRows);
    // Panels that are made for the call, and that few rows read, should not have to leave L1.
    constexpr int kElementsInL1 = (24 << 10) / sizeof(T);
    const int elements = packer_ != nullptr && rows_ <= 4 * kTileRows ? kElementsInL1 : GemmScratch<T>::kElementsOfB;
    const int widest = std::min(GemmScratch<T>::kColumns, elements / std::max(depth_block_, 1) / kWidth * kWidth);
    int64_t column_parts = ceil_div(columns_, widest);
    // Smaller blocks repeat more packing, so split only until every thread has a fair share.
    const int threads = threads_for(batches_ * rows_ * columns_ * (depth_ / kProductsPerOperation + 1));
    const auto shared_fairly = [&](int64_t tasks) { return tasks % threads == 0 || tasks >= int64_t{4} * threads; };
    constexpr int64_t kSmallestSide = 32;
    while (!shared_fairly(batches_ * row_parts * column_parts) &&
           std::max(rows_ / row_parts, columns_ / column_parts) > kSmallestSide) {
      ++(rows_ / row_parts >= columns_ / column_parts ? row_parts : column_parts);
    }
    row_block_ = part_length(rows_, row_parts, kTileRows);
    column_block_ = part_length(columns_, column_parts, kWidth);
  }

  int depth_count(int64_t k) const { return static_cast<int>(std::min<int64_t>(depth_block_, depth_ - k)); }
  int column_count(int64_t column) const {
    return static_cast<int>(std::min<int64_t>(column_block_, columns_ - column));
  }

  void pack_b(int64_t batch, int64_t k, int64_t column, T* to) const {
    const auto pack = [&]<class Stored>(Stored) {
      pack_panels<kWidth>(product_.b.data<Stored>() + b_.batch.offset(batch),
                          Lanes(b_.columns, column, column_count(column), kWidth), Depths(b_.rows, k, depth_count(k)),
                          to);
    };
    if constexpr (std::is_same_v<T, float>) {
      if (packer_ != nullptr) return (*packer_)(k, depth_count(k), column, column_count(column), to);
      return visit_float32_storage(product_.b.dtype(), pack);
    }
    pack(T{});
  }

  T* packed_block(const Storage& packed, int64_t batch, int64_t k, int64_t column) const {
    return reinterpret_cast<T*>(packed.host()) + (batch * depth_ + k) * round_up(columns_, kWidth) +
           column * depth_count(k);
  }

  T* packed_rows(int64_t batch, int64_t k, int64_t row) const {
    return packed_a_.data<T>() + ((batch * packed_a_.shape[1] + k / depth_block_) * rows_ + row) * kRowPitch;
  }

  void pack_all_of_a() {
    constexpr int kBand = GemmScratch<T>::kBand;
    packed_a_ =
        View::empty({batches_, ceil_div(depth_, depth_block_), rows_, kRowPitch}, product_.a.dtype(), Device::Cpu);
    const int64_t bands = ceil_div(rows_, kBand);
    parallel_ranges(batches_ * bands, kBand * depth_, [&](int64_t begin, int64_t end, Scratch&) {
      for (int64_t task = begin; task < end; ++task) {
        const int64_t batch = task / bands;
        const int64_t row = task % bands * kBand;
        const Lanes lanes(a_.rows, row, static_cast<int>(std::min<int64_t>(kBand, rows_ - row)));
        for (int64_t k = 0; k < depth_; k += depth_block_) {
          pack_rows(product_.a.data<T>() + a_.batch.offset(batch), lanes, 0, lanes.count,
                    Depths(a_.columns, k, depth_count(k)), packed_rows(batch, k, row));
        }
      }
    });
  }

  void compute_block(int64_t batch, int64_t first_row, int64_t column, GemmScratch<T>& block) const {
    const T* a = product_.a.data<T>() + a_.batch.offset(batch);
    const auto rows = static_cast<int>(std::min<int64_t>(row_block_, rows_ - first_row));
    const int columns = column_count(column);
    const auto width = static_cast<int>(round_up(columns, kWidth));
    if (depth_ == 0) {
      std::fill_n(block.c, rows * width, T{});
      epilogue_({batch, first_row, rows, column, columns}, block.c, width);
    }

    const Lanes lanes(a_.rows, first_row, rows);
    typename BlockEpilogue<T>::ColumnBuffers buffers;
    std::optional<TileEpilogue<T>> tile_epilogue =
        epilogue_.for_tiles({batch, first_row, rows, column, columns}, buffers);
    for (int64_t k = 0; k < depth_; k += depth_block_) {
      const Depths depths(a_.columns, k, depth_count(k));
      const bool is_last = k + depth_block_ >= depth_;
      TileEpilogue<T>* direct = is_last && tile_epilogue ? &*tile_epilogue : nullptr;
      const T* b = packed_b_ ? packed_block(*packed_b_, batch, k, column) : block.b;
      if (!packed_b_) pack_b(batch, k, column, block.b);
      for (int band = 0; band < rows; band += GemmScratch<T>::kBand) {
        const int band_rows = std::min(GemmScratch<T>::kBand, rows - band);
        T* c = block.c + (depth_block_ < depth_ ? band * width : 0);
        const T* packed = packed_a_ ? packed_rows(batch, k, first_row + band) : block.a;
        if (!packed_a_) pack_rows(a, lanes, band, band_rows, depths, block.a);
        for (int i = 0, count = 0; i < band_rows; i += count) {
          // A tile of under three rows cannot hide the latency of its additions, so the last two tiles are evened out.
          const int left = band_rows - i;
          count = left > kTileRows && left < kTileRows + 3 ? 3 : std::min(left, kTileRows);
          kMicroKernels<T>[count - 1](packed + i * kRowPitch, b, depths.count, c + i * width, width, k > 0, direct);
          if (direct != nullptr) direct->skip(count);
        }
        if (is_last && !tile_epilogue) epilogue_({batch, first_row + band, band_rows, column, columns}, c, width);
      }
    }
  }

  const Contraction& product_;
  const PanelPacker* packer_;
  MatrixAxes a_;
  MatrixAxes b_;
  BlockEpilogue<T> epilogue_;
  int64_t batches_;
  int64_t rows_;
  int64_t columns_;
  int64_t depth_;
  int row_block_ = 0;
  int column_block_ = 0;
  int depth_block_ = 0;
  View packed_a_;
  Ref<Storage> packed_b_;
};

}  // namespace

void pack_b_in_place(const Contraction& product) {
  for (int64_t batch = 0; batch < product.b.shape[0]; ++batch) {
    const Contraction one{.a = product.a.slice(0, batch, 1),
                          .b = product.b.slice(0, batch, 1),
                          .out = product.out.slice(0, batch, 1),
                          .batch_rank = 1};
    const Ref<Storage> packed = BlockedGemm<float>(one).pack_all_of_b();
    std::copy_n(reinterpret_cast<const float*>(packed->host()), packed->count, one.b.data<float>());
  }
}

void contract_packed(const Contraction& product, const Ref<Storage>& packed_b) {
  visit_compute_type(product.out.dtype(), [&]<class T>(T) {
    // The int32 kernel serves uint32 too: wrapping products and sums have the same bits either way.
    BlockedGemm<std::conditional_t<std::is_same_v<T, uint32_t>, int32_t, T>>(product).run(packed_b);
  });
}

void contract_with_packer(const Contraction& product, const PanelPacker& packer) {
  BlockedGemm<float>(product, &packer).run(nullptr);
}

void contract(const Contraction& product) {
  if (!try_gemv(product)) contract_packed(product, nullptr);
}

void run(const Convolution& command) {
  if (!try_depthwise(command) && !try_winograd(command)) ContractionLowering{contract, 1}(command);
}

}  // namespace tw::cpu
