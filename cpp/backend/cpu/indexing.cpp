#include <cstring>

#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/reduction.h"
#include "backend/cpu/thread_pool.h"
#include "core/access_plan.h"

namespace tw::cpu {
namespace {

/// Pairs each position of `index` and `plain` with the element of `indexed` that the index there picks along `dim`.
class IndexedIterator {
 public:
  IndexedIterator(const View& indexed, const View& index, int dim, const View& plain, const View& leader)
      : index_(index.data<int32_t>()),
        dim_stride_(indexed.strides[dim]),
        plan_(std::array{View{indexed.storage, 0, index.shape, indexed.strides.with(dim, 0)}, index, plain}, leader) {}

  /// Calls `visit(offset in indexed, offset in plain, length)`, where the length exceeds 1 for runs contiguous in both.
  template <class Visit>
  void walk(int64_t begin, int64_t end, const Visit& visit) const {
    StridedIterator indexed(plan_.shape, plan_.strides[0], begin);
    StridedIterator index(plan_.shape, plan_.strides[1], begin);
    StridedIterator plain(plan_.shape, plan_.strides[2], begin);
    const ptrdiff_t indexed_step = plan_.strides[0].back();
    const ptrdiff_t index_step = plan_.strides[1].back();
    const ptrdiff_t plain_step = plan_.strides[2].back();
    while (begin < end) {
      const auto length = static_cast<int>(std::min(index.run(), end - begin));
      const int32_t* picks = index_ + index.offset();
      if (index_step == 0 && indexed_step == 1 && plain_step == 1) {
        visit(indexed.offset() + *picks * dim_stride_, plain.offset(), length);
      } else {
        for (ptrdiff_t i = 0; i < length; ++i) {
          visit(indexed.offset() + i * indexed_step + picks[i * index_step] * dim_stride_,
                plain.offset() + i * plain_step, 1);
        }
      }
      for (StridedIterator* each : {&indexed, &index, &plain}) each->advance(length);
      begin += length;
    }
  }

 private:
  const int32_t* index_;
  ptrdiff_t dim_stride_;
  AccessPlan plan_;
};

template <size_t kSize>
void gather(const Gather& command) {
  const auto& [source, index, dim, out] = command;
  const IndexedIterator pairs(source, index, dim, out, out);
  const std::byte* from = source.bytes();
  std::byte* to = out.bytes();
  parallel_ranges(out.numel(), 1, [&](int64_t begin, int64_t end, Scratch&) {
    pairs.walk(begin, end, [&](size_t picked, size_t at, size_t length) {
      std::memcpy(to + at * kSize, from + picked * kSize, length * kSize);
    });
  });
}

/// Calls `write(offset in out, offset in source, length)` for each run of a scatter. It is on one thread, since several
/// sources may land on one element and their order decides the result.
template <class Write>
void for_each_write(const Scatter& command, const Write& write) {
  const auto& [source, index, dim, reduction, out] = command;
  const View row_major{nullptr, 0, index.shape, contiguous_strides(index.shape)};
  IndexedIterator(out, index, dim, source, row_major).walk(0, index.numel(), write);
}

template <size_t kSize>
void scatter_replacing(const Scatter& command) {
  const std::byte* from = command.source.bytes();
  std::byte* to = command.out.bytes();
  for_each_write(command, [&](size_t picked, size_t at, size_t length) {
    std::memcpy(to + picked * kSize, from + at * kSize, length * kSize);
  });
}

template <class T, class Combine>
void scatter_reducing(const Scatter& command, Combine combine) {
  const T* from = command.source.data<T>();
  T* to = command.out.data<T>();
  for_each_write(command,
                 [&](size_t picked, size_t at, int length) { combine_into(combine, to + picked, from + at, length); });
}

}  // namespace

void run(const Gather& command) {
  visit_dtype(command.out.dtype(), [&]<class T>(T) { gather<sizeof(T)>(command); });
}

void run(const Scatter& command) {
  if (command.index.numel() == 0) return;
  const DType dtype = command.out.dtype();
  if (!command.reduction) return visit_dtype(dtype, [&]<class T>(T) { scatter_replacing<sizeof(T)>(command); });
  visit_compute_type(dtype, [&]<class T>(T) {
    visit_reduction<T>(*command.reduction, [&](auto combine) { scatter_reducing<T>(command, combine); });
  });
}

}  // namespace tw::cpu
