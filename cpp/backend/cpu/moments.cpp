// Means and sums of squared deviations, accumulated in float64, where the squares of float32 values neither overflow
// nor underflow. Each chunk is summed about a shift near its mean, and Chan's formula merges the chunks. Chunk sizes
// are fixed, so the result is the same at any thread count.
#include <vector>

#include "backend/cpu/kernels.h"
#include "backend/cpu/simd/vector_math.h"
#include "backend/cpu/thread_pool.h"

namespace tw::cpu {
namespace {

/// Columns that are summed together, whose sums stay in L1 while the rows stream past.
constexpr int kStrip = 512;

/// The moments of some values. Their mean is shift + offset.
struct Summary {
  double shift;
  double offset;
  double squares;

  /// From the sum of `count` deviations from `shift`, and the sum of their squares.
  static Summary of(double shift, double sum, double squares, int count) {
    const double offset = sum / count;
    return {shift, offset, std::max(squares - sum * offset, 0.0)};
  }

  void merge(double count, const Summary& other, double other_count) {
    const double gap = (other.shift - shift) + (other.offset - offset);
    const double share = other_count / (count + other_count);
    offset += gap * share;
    squares += other.squares + gap * gap * count * share;
  }
};

/// The first value is near enough to the mean for float32, which has 29 bits to spare. float64 takes a second pass.
template <bool kCentred, class T>
constexpr bool kRefinesShift = kCentred && std::is_same_v<T, double>;

template <bool kCentred, class T>
HWY_INLINE Summary summarize_about(const T* values, int count, double shift) {
  double sum = 0;
  double square_sum = 0;
  int i = 0;
  if (count >= 8) {
    const F64 d;
    const Doubles shifts = splat(d, shift);
    const auto deviations = [&](int at) {
      return kCentred ? load_widened(values + at) - shifts : load_widened(values + at);
    };
    Doubles sums = zero(d);
    Doubles squares = zero(d);
    // Four vectors are summed among themselves first, which hides the latency of an addition.
    for (; i + 8 <= count; i += 8) {
      const Doubles a = deviations(i);
      const Doubles b = deviations(i + 2);
      const Doubles c = deviations(i + 4);
      const Doubles e = deviations(i + 6);
      if constexpr (kCentred) sums = sums + ((a + b) + (c + e));
      squares = squares + (multiply_add(a, a, b * b) + multiply_add(c, c, e * e));
    }
    sum = hn::ReduceSum(d, sums);
    square_sum = hn::ReduceSum(d, squares);
  }
#pragma clang loop unroll(disable)
  for (; i < count; ++i) {
    const double deviation = values[i] - shift;
    sum += deviation;
    square_sum += deviation * deviation;
  }
  return kCentred ? Summary::of(shift, sum, square_sum, count) : Summary{0, 0, square_sum};
}

template <bool kCentred, class T>
HWY_INLINE Summary summarize_run(const T* values, int count) {
  const Summary first = summarize_about<kCentred>(values, count, kCentred ? values[0] : 0);
  return kRefinesShift<kCentred, T> ? summarize_about<kCentred>(values, count, first.shift + first.offset) : first;
}

struct ColumnSums {
  std::array<double, kStrip> shifts;
  std::array<double, kStrip> sums;
  std::array<double, kStrip> squares;
};

/// Sums `width` columns over `count` rows. An odd width reads one column more, whose sums are not used.
template <bool kCentred, class T>
HWY_NOINLINE void sum_columns(const T* values, ptrdiff_t stride, int count, int width, ColumnSums& columns) {
  auto& [shifts, sums, squares] = columns;
  std::fill_n(sums.data(), round_up(width, 2), 0);
  std::fill_n(squares.data(), round_up(width, 2), 0);
  const auto add_rows = [&]<int kRows>(const T* rows) {
    for (int j = 0; j < width; j += 2) {
      Doubles sum = load(&sums[j]);
      Doubles square_sum = load(&squares[j]);
      const Doubles shift = load(&shifts[j]);
      for (int row = 0; row < kRows; ++row) {
        Doubles deviation = load_widened(rows + row * stride + j);
        if constexpr (kCentred) sum = sum + (deviation = deviation - shift);
        square_sum = multiply_add(deviation, deviation, square_sum);
      }
      if constexpr (kCentred) store<double>(sum, &sums[j]);
      store<double>(square_sum, &squares[j]);
    }
  };
  int row = 0;
  for (; row + 4 <= count; row += 4) add_rows.template operator()<4>(values + row * stride);
  for (; row < count; ++row) add_rows.template operator()<1>(values + row * stride);
}

/// Calls `emit(column, summary)` for each of `width` columns of `count` rows.
template <bool kCentred, class T, class Emit>
void summarize(const T* values, ptrdiff_t stride, int count, int width, ColumnSums& columns, const Emit& emit) {
  if (stride == 1) return emit(0, summarize_run<kCentred>(values, count));
  for (int j = 0; j < round_up(width, 2); ++j) columns.shifts[j] = kCentred ? values[j] : 0;
  sum_columns<kCentred>(values, stride, count, width, columns);
  if constexpr (kRefinesShift<kCentred, T>) {
    for (int j = 0; j < width; ++j) columns.shifts[j] += columns.sums[j] / count;
    sum_columns<kCentred>(values, stride, count, width, columns);
  }
  for (int j = 0; j < width; ++j) emit(j, Summary::of(columns.shifts[j], columns.sums[j], columns.squares[j], count));
}

/// Rounds a summary to the four fields of the result.
template <class T>
HWY_INLINE void write_fields(const Summary& summary, bool scales_up, T* fields) {
  const auto& [shift, offset, squares] = summary;
  const auto mean = static_cast<T>(shift + offset);
  double scale = 1;
  const bool is_huge = squares > 0x1p80 && std::isfinite(squares);
  if (std::is_same_v<T, float> && (is_huge || (scales_up && squares > 0 && squares < 0x1p-80))) {
    const int exponent = std::ilogb(std::max<double>(std::abs(mean), std::sqrt(squares)));
    scale = std::ldexp(1.0, -std::clamp(exponent, -Moments::kLargestShift, Moments::kLargestShift));
  }
  fields[Moments::kMean] = static_cast<T>(mean * scale);
  fields[Moments::kResidual] = static_cast<T>(((shift - mean) + offset) * scale);
  fields[Moments::kSquares] = static_cast<T>(squares * scale * scale);
  fields[Moments::kScale] = static_cast<T>(scale);
}

template <bool kCentred, class T>
void moments(const Moments& command) {
  const auto size = static_cast<int>(command.input.shape[1]);
  const auto inner = static_cast<int>(command.input.shape[2]);
  const int chunk = inner == 1 ? 8192 : 512;
  const auto chunks = static_cast<uint32_t>(ceil_div(size, chunk));
  const auto strips = static_cast<uint32_t>(ceil_div(inner, kStrip));
  const int64_t groups = command.input.shape[0] * inner;
  const T* const input = command.input.data<T>();
  T* const out = command.out.data<T>();
  if (inner == 1 && chunks == 1) {
    // Rows may be only a few values long, so they skip the general loop's arithmetic.
    return parallel_ranges(groups, size, [&](int64_t begin, int64_t end, Scratch&) {
      for (auto row = static_cast<size_t>(begin); row < static_cast<size_t>(end); ++row) {
        write_fields(summarize_run<kCentred>(input + row * size, size), command.scales_up,
                     out + row * Moments::kFields);
      }
    });
  }

  std::vector<Summary> partials(chunks > 1 ? groups * chunks : 0);

  const int64_t cost = int64_t{std::min(size, chunk)} * std::min(inner, kStrip);
  parallel_ranges(command.input.shape[0] * chunks * strips, cost, [&](int64_t begin, int64_t end, Scratch& scratch) {
    for (auto item = static_cast<uint32_t>(begin); item < end; ++item) {
      const size_t outer = item / strips / chunks;
      const auto part = static_cast<int>(item / strips % chunks);
      const auto column = static_cast<int>(item % strips * kStrip);
      const auto emit = [&](int j, const Summary& summary) {
        const size_t group = outer * inner + column + j;
        if (chunks == 1) return write_fields(summary, command.scales_up, out + group * Moments::kFields);
        partials[group * chunks + part] = summary;
      };
      const int start = part * chunk;
      summarize<kCentred>(input + (outer * size + start) * inner + column, inner, std::min(chunk, size - start),
                          std::min(kStrip, inner - column), scratch.as<ColumnSums>(), emit);
    }
  });

  for (size_t group = 0; group < partials.size() / chunks; ++group) {
    const Summary* part = &partials[group * chunks];
    Summary total = *part;
    for (int64_t done = chunk; done < size; done += chunk) {
      total.merge(static_cast<double>(done), *++part, static_cast<double>(std::min<int64_t>(chunk, size - done)));
    }
    write_fields(total, command.scales_up, out + group * Moments::kFields);
  }
}

}  // namespace

void run(const Moments& command) {
  if (command.out.dtype() == DType::Float64) {
    return command.centred ? moments<true, double>(command) : moments<false, double>(command);
  }
  command.centred ? moments<true, float>(command) : moments<false, float>(command);
}

}  // namespace tw::cpu
