#include "backend/cpu/gemm/centred.h"

#include <cfloat>
#include <cmath>

#include "backend/cpu/simd/conversions.h"
#include "backend/cpu/simd/vector_math.h"
#include "backend/cpu/thread_pool.h"
#include "core/backend.h"

namespace tw::cpu {
namespace {

constexpr int kStep = kLanes<int16_t>;

struct Range {
  float low = 0;
  float high = 0;  ///< NaN, if any value is not finite.
};

HWY_NOINLINE Range range_of(const float* values, int count) {
  const F32 d;
  Floats low = zero(d);
  Floats high = zero(d);
  Floats zero_if_finite = zero(d);
  const auto include = [&](Floats x, Floats y) {
    low = at_most(low, at_most(x, y));
    high = at_least(high, at_least(x, y));
    zero_if_finite = zero_if_finite + ((x - x) + (y - y));
  };
  int i = 0;
  for (; i + kStep <= count; i += kStep) include(load(values + i), load(values + i + kLanes<float>));
  for (; i < count; ++i) include(splat(d, values[i]), zero(d));
  return {hn::ReduceMin(d, low), hn::ReduceMax(d, high) + hn::ReduceSum(d, zero_if_finite)};
}

/// Divides by `scale`, and rounds to integers from `low` to `high`.
HWY_NOINLINE void quantize_run(const float* from, int count, float scale, int low, int high, int16_t* to) {
  const Tag<int16_t> d;
  const Floats step = splat(F32(), scale);
  const auto lowest = splat(d, static_cast<int16_t>(low));
  const auto highest = splat(d, static_cast<int16_t>(high));
  const auto levels = [&](int i) {
    const auto rounded = hn::OrderedDemote2To(d, round_to_integers(load(from + i) / step),
                                              round_to_integers(load(from + i + kLanes<float>) / step));
    return hn::Min(hn::Max(rounded, lowest), highest);
  };
  int i = 0;
  for (; i + kStep <= count; i += kStep) store<int16_t>(levels(i), to + i);
  if (i < count) hn::StoreN(levels(i), d, to + i, count - i);
}

/// It writes whole vectors.
template <class Byte>
HWY_NOINLINE void centre_run(const Byte* from, int count, int zero_point, int16_t* to) {
  const auto zeros = splat(Tag<int16_t>(), static_cast<int16_t>(zero_point));
  for (int i = 0; i < count; i += kStep) store<int16_t>(load_bytes(from + i) - zeros, to + i);
}

}  // namespace

CentredOperand centre(const IntegerOperand& operand) {
  const auto allocate = [&](DType dtype) {
    return View::empty(operand.values.shape, operand.values.memory_order(), dtype, Device::Cpu);
  };
  View values = operand.values;
  if (!values.is_dense()) copy(operand.values, values = allocate(values.dtype()));
  const View centred = allocate(DType::Int16);
  int16_t* to = centred.data<int16_t>();
  const int64_t runs = ceil_div(values.numel(), kTaskCost);
  const auto for_each_run = [&](const auto& body) {
    parallel_tasks(runs, kTaskCost, [&](int run, Scratch&) {
      const int64_t start = run * kTaskCost;
      body(start, static_cast<int>(std::min(kTaskCost, values.numel() - start)));
    });
  };

  if (values.dtype() != DType::Float32) {
    const int zero_point = operand.zero_point ? host_scalar(operand.zero_point).as<int>() : 0;
    for_each_run([&](int64_t start, int count) {
      values.dtype() == DType::Int8 ? centre_run(values.data<int8_t>() + start, count, zero_point, to + start)
                                    : centre_run(values.data<uint8_t>() + start, count, zero_point, to + start);
    });
    return {centred, operand.scale ? *operand.scale.data<float>() : 1};
  }

  const float* from = values.data<float>();
  std::vector<Range> ranges(runs);
  for_each_run([&](int64_t start, int count) { ranges[start / kTaskCost] = range_of(from + start, count); });
  Range whole;
  for (const auto& [low, high] : ranges) {
    whole = {std::min(whole.low, low), std::isnan(high) ? high : std::max(whole.high, high)};
  }
  const float scale = whole.high == whole.low ? 1 : (whole.high - whole.low) / 255;
  const int zero_point = convert<int>(std::clamp(std::nearbyint(-whole.low / scale), 0.F, 255.F));
  for_each_run([&](int64_t start, int count) {
    quantize_run(from + start, count, scale, -zero_point, 255 - zero_point, to + start);
  });
  return {centred, scale};
}

RoundedRows round_rows(const View& matrix, int magnitude_bits) {
  RoundedRows rows{View::empty(matrix.shape, DType::Int16, Device::Cpu), std::vector<float>(matrix.shape[0])};
  const auto length = static_cast<int>(matrix.shape[1]);
  const int limit = 1 << magnitude_bits;
  parallel_ranges(matrix.shape[0], length, [&](int64_t begin, int64_t end, Scratch&) {
    for (int64_t row = begin; row < end; ++row) {
      const float* from = matrix.data<float>() + row * length;
      const auto [low, high] = range_of(from, length);
      int exponent = 0;
      std::frexp(std::max(high, -low), &exponent);
      const float scale = std::ldexp(1.F, std::max(exponent - magnitude_bits, FLT_MIN_EXP));
      quantize_run(from, length, scale, -limit, limit, rows.values.data<int16_t>() + row * length);
      rows.scales[row] = std::isnan(high) ? high : scale;
    }
  });
  return rows;
}

}  // namespace tw::cpu
