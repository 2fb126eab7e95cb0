#include <atomic>
#include <bit>
#include <cmath>

#include "backend/cpu/thread_pool.h"
#include "core/access_plan.h"
#include "test/native/support.h"

namespace tw::test {
namespace {

View geometry(const Dims& shape, const Dims& strides) { return {nullptr, 0, shape, strides}; }

TEST(DType, MixedSignsPromoteToTheSmallestSignedTypeThatHoldsBoth) {
  EXPECT_EQ(promote(DType::UInt8, DType::Int8), DType::Int16);
  EXPECT_EQ(promote(DType::UInt16, DType::Int16), DType::Int32);
  EXPECT_EQ(promote(DType::Int8, DType::UInt32), DType::Int64);
  EXPECT_EQ(promote(DType::UInt8, DType::Int32), DType::Int32);
  EXPECT_EQ(promote(DType::UInt8, DType::UInt32), DType::UInt32);
  EXPECT_EQ(promote(DType::Int64, DType::Float16), DType::Float16);
}

TEST(Half, EveryValueSurvivesARoundTrip) {
  for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
    const float value = Half{static_cast<uint16_t>(bits)}.to_float();
    if (!std::isnan(value)) ASSERT_EQ(Half::from_float(value).bits, bits);
  }
  EXPECT_TRUE(std::isnan(Half::from_float(NAN).to_float()));
}

TEST(Shape, RefusesSizesThatAreNegativeOrOverflow) {
  EXPECT_EQ(error_code([] { checked_numel({2, -1}); }), "INVALID_ARGUMENT");
  EXPECT_EQ(error_code([] { checked_numel({65536, 65536}); }), "LIMIT_EXCEEDED");
  EXPECT_EQ(error_code([] { checked_numel({INT64_MAX, 0, INT64_MAX}); }), "LIMIT_EXCEEDED");
  EXPECT_EQ(error_code([] { Dims::filled(kMaxRank + 1, 1); }), "LIMIT_EXCEEDED");
}

TEST(View, ReshapesOnlyAcrossEvenlySpacedRuns) {
  const View padded = geometry({2, 3, 4}, {20, 4, 1});
  EXPECT_EQ(padded.reshape({2, 2, 6}).value_or(View()).strides, (Dims{20, 6, 1}));
  EXPECT_FALSE(padded.reshape({6, 4}));
  EXPECT_FALSE(geometry({2, 3}, {1, 2}).reshape({6}));
  EXPECT_EQ(geometry({4, 1, 2}, {0, 9, 0}).reshape({8}).value_or(View()).strides, (Dims{0}));
}

TEST(View, KnowsWhenPositionsCoincide) {
  EXPECT_TRUE(geometry({2, 3}, {0, 1}).overlaps_itself());
  EXPECT_TRUE(geometry({3, 3}, {2, 1}).overlaps_itself());
  EXPECT_FALSE(geometry({2, 2}, {5, 3}).overlaps_itself());
}

TEST(AccessPlan, FollowsTheLeadersMemoryOrderAndMergesWhatItCan) {
  const Dims shape{2, 3, 4, 5};
  const View channels_last = geometry(shape, {60, 1, 15, 3});
  const AccessPlan plan(std::array{channels_last, geometry(shape, {0, 1, 0, 0}), geometry(shape, {0, 0, 0, 0})},
                        channels_last);
  EXPECT_EQ(plan.shape, (Dims{40, 3}));
  EXPECT_EQ(plan.access(0), Access::Contiguous);
  EXPECT_EQ(plan.access(1), Access::Strided);
  EXPECT_EQ(plan.access(2), Access::Broadcast);
}

TEST(ThreadPool, RunsEveryTaskOnce) {
  std::vector<std::atomic<int>> runs(37);
  for (int round = 0; round < 2000; ++round)
    cpu::parallel_tasks(37, cpu::kTaskCost, [&](int task, cpu::Scratch&) { ++runs[task]; });
  for (const auto& count : runs) EXPECT_EQ(count, 2000);
}

}  // namespace
}  // namespace tw::test
