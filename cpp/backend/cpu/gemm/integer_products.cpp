// ONNX's integer products. The left operand is widened to 16 bits, less its zero point. The right one's zero point is
// taken from the sums:
//
//   a . (b - zero point) = a . b - zero point * (sum of a).
#include "backend/cpu/gemm/centred.h"
#include "backend/cpu/gemm/integer.h"
#include "backend/cpu/kernels.h"
#include "core/backend.h"
#include "lowering/decompose.h"

namespace tw::cpu {
namespace {

/// An optional value for each column of each batch.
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

  T at(const OutputBlock& block, int column, T fallback) const {
    return values != nullptr ? values[block.batch * batch_step + (block.column + column) * step] : fallback;
  }
};

/// `b`, or a copy of it, with each column contiguous.
View column_major(const View& b, int batch_rank) {
  const int last = b.rank() - 1;
  const Axis depth(b, batch_rank, last);
  if (depth.shape.size() == 1 && (depth.step() == 1 || depth.size() == 1)) return b;
  const Dims dims = Dims::iota(b.rank());
  View transposed =
      View::empty(b.shape, dims.first(batch_rank) + Dims{last} + dims.slice(batch_rank, last), b.dtype(), Device::Cpu);
  copy(b, transposed);
  return transposed;
}

/// `Out` is the type of the output: int32_t for the sums themselves, or float for the scaled sums.
template <class Out>
void multiply_as(const Contraction& product, float a_scale, const ColumnParameter<uint8_t>& zero_points,
                 const ColumnParameter<float>& scales) {
  const BlockEpilogue<Out> epilogue(product.epilogue, product.out, product.batch_rank);
  const bool is_signed = product.b.dtype() == DType::Int8;
  contract_integers(product, [&](const IntegerSums& done) {
    const auto [block, width, sums, floats, row_sums] = done;
    Out* results = std::get<Out*>(std::pair(sums, floats));
    std::array<int32_t, BlockEpilogue<Out>::kMaxColumns> zeros{};
    std::array<float, BlockEpilogue<Out>::kMaxColumns> factors{};
    for (int j = 0; j < block.columns; ++j) {
      const uint8_t bits = zero_points.at(block, j, 0);
      zeros[j] = is_signed ? int32_t{static_cast<int8_t>(bits)} : int32_t{bits};
      factors[j] = a_scale * scales.at(block, j, 1);
    }
    for (int row = 0; row < block.rows; ++row) {
      const auto row_sum = splat(Tag<int32_t>(), row_sums[row]);
      for (int j = 0, at = row * width; j < width; j += kLanes<Out>, at += kLanes<Out>) {
        const auto exact = load(sums + at) - load(&zeros[j]) * row_sum;
        if constexpr (std::is_same_v<Out, float>) {
          store<Out>(hn::ConvertTo(Tag<float>(), exact) * load(&factors[j]), results + at);
        } else {
          store<Out>(exact, results + at);
        }
      }
    }
    epilogue(block, results, width);
  });
}

void multiply(Contraction product, float a_scale, const ColumnParameter<uint8_t>& zero_points,
              const ColumnParameter<float>& scales) {
  product.b = column_major(product.b, product.batch_rank);
  (product.out.dtype() == DType::Float32 ? multiply_as<float> : multiply_as<int32_t>)(product, a_scale, zero_points,
                                                                                      scales);
}

}  // namespace

void run(const IntegerGemm& command) {
  const auto& [a, b, epilogue, out] = command;
  const int64_t depth = a.values.shape.back();
  if (!has_usual_form(command) || depth == 0 || depth > kMaxIntegerDepth) return decompose(command);
  const auto [values, scale] = centre(a);
  const int columns = out.rank() - 1;
  const Contraction product{.a = values, .b = b.values, .out = out, .batch_rank = out.rank() - 2, .epilogue = epilogue};
  multiply(product, scale, {b.zero_point, columns, 0}, {b.scale, columns, 0});
}

void run(const IntegerConvolution& command) {
  const auto& [input, weight, sliding, groups, epilogue, out] = command;
  // Short sums, such as a depthwise convolution's, do not repay adding up the lanes. Float32 kernels do them exactly.
  constexpr int64_t kLeastDepth = 64;
  const int64_t depth = numel(weight.values.shape.from(1));
  if (!has_usual_form(command) || depth < kLeastDepth || depth > kMaxIntegerDepth) return decompose(command);
  const auto [values, scale] = centre(input);
  const Contraction product = as_contraction({values, weight.values, sliding, groups, epilogue, false, out}, 1);
  multiply(product, scale, {weight.zero_point, 0, product.columns()}, {weight.scale, 1, product.columns()});
}

}  // namespace tw::cpu
