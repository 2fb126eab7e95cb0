#include "nn/quantized.h"

#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/pointwise.h"
#include "ops/products.h"
#include "ops/rearranging.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace tw {
namespace {

/// Large matrices are handled this many elements at a time, so that no float32 copy of a whole one is ever held.
constexpr int64_t kQuantizedChunkElements = 1 << 20;

int64_t rows_per_chunk(int64_t columns) { return ceil_div(kQuantizedChunkElements, columns); }

void check_bits(int64_t bits) {
  check(bits == 2 || bits == 4 || bits == 8, kInvalidArgument, "bits must be 2, 4 or 8, but is ", bits);
}

QuantizedMatrix matrix_of(const QuantizedWeight& weight) {
  check_quantized(weight);
  const auto flat = [](const Tensor& part) { return contiguous(part.view(), part.dtype()); };
  return {flat(weight.codes), flat(weight.scales), flat(weight.offsets), static_cast<int>(weight.bits)};
}

Tensor values_of(const QuantizedMatrix& matrix) {
  Tensor out = empty({matrix.rows(), matrix.columns()}, DType::Float32, matrix.codes.device());
  dispatch(Dequantize{matrix, out.view()});
  return out;
}

/// Quantises float32 [rows, groups, group size] into the rows of `out`.
void quantize_groups(const Tensor& groups, const QuantizedMatrix& out) {
  const int64_t top = (1 << out.bits) - 1;
  const View scales = out.scales.unsqueeze(2);
  const View offsets = out.offsets.unsqueeze(2);
  copy(amin(groups, Dims{2}, true).view(), offsets);
  map(
      scales, DType::Float32, [&](Term largest, Term offset) { return largest / top - offset / top; },
      amax(groups, Dims{2}, true).view(), offsets);

  // Codes are chosen against the scales and offsets as they are stored, after any rounding to 16 bits.
  const Tensor codes = empty(groups.shape(), DType::Int32, groups.device());
  const auto nearest = [&](Term x, Term scale, Term offset) {
    const Term level = round((x - offset) / scale);
    return where(isfinite(level), clip(level, 0, top), 0);
  };
  map(codes.view(), DType::Float32, nearest, groups.view(), scales, offsets);

  const int64_t per_word = 32 / out.bits;
  const Tensor place_values = bitwise_left_shift(1, iota(per_word, groups.device()) * out.bits);
  copy(sum(view(codes, out.codes.shape + Dims{per_word}) * place_values, Dims{2}, false, DType::Int32).view(),
       out.codes);
}

/// gradient × weight, for the gradient of a linear layer's input.
Tensor times_weight(const Tensor& gradient, const QuantizedMatrix& weight) {
  Tensor total = zeros({gradient.size(0), weight.columns()}, DType::Float32, gradient.device());
  for (int64_t start = 0, step = rows_per_chunk(weight.columns()); start < weight.rows(); start += step) {
    const int64_t count = std::min(step, weight.rows() - start);
    total = addmm(total, slice(gradient, 1, start, count), values_of(weight.slice_rows(start, count)), 1, 1);
  }
  return total;
}

}  // namespace

Tensors quantize(const Tensor& weight, int64_t bits, int64_t group_size) {
  check_floating(weight);
  check_rank(weight, 2, "weight");
  check_bits(bits);
  const int64_t rows = weight.size(0);
  const int64_t columns = weight.size(1);
  check(group_size > 0 && group_size % (32 / bits) == 0, kInvalidArgument, "groupSize must be a positive multiple of ",
        32 / bits, " for ", bits, " bits, but is ", group_size);
  check(columns > 0 && columns % group_size == 0, kShapeMismatch, "the rows of a weight of shape ", weight.shape(),
        " do not split into groups of ", group_size);

  const GradMode untracked(false);
  const Dims groups{rows, columns / group_size};
  const DType dtype = is_16_bit_float(weight.dtype()) ? weight.dtype() : DType::Float32;
  const QuantizedMatrix out{View::empty({rows, columns * bits / 32}, DType::UInt32, weight.device()),
                            View::empty(groups, dtype, weight.device()), View::empty(groups, dtype, weight.device()),
                            static_cast<int>(bits)};
  for (int64_t start = 0, step = rows_per_chunk(columns); start < rows; start += step) {
    const int64_t count = std::min(step, rows - start);
    const Tensor values(contiguous(weight.view().slice(0, start, count), DType::Float32));
    quantize_groups(view(values, {count, groups[1], group_size}), out.slice_rows(start, count));
  }
  return {Tensor(out.codes), Tensor(out.scales), Tensor(out.offsets)};
}

Dims check_quantized(const QuantizedWeight& weight) {
  const auto& [codes, scales, offsets, bits] = weight;
  check_bits(bits);
  check_rank(codes, 2, "codes");
  check_rank(scales, 2, "scales");
  common_device({codes, scales});
  check_alike({scales, offsets});
  check(codes.dtype() == DType::UInt32 && compute_type(scales.dtype()) == DType::Float32, kInvalidDType,
        "expected uint32 codes and scales of float32 or 16-bit floats, but got ", codes.dtype(), " and ",
        scales.dtype());
  const int64_t groups = scales.size(1);
  check(scales.size(0) == codes.size(0) && offsets.shape() == scales.shape() && groups > 0 && codes.size(1) > 0 &&
            codes.size(1) % groups == 0,
        kShapeMismatch, "scales of shape ", scales.shape(), " and offsets of shape ", offsets.shape(),
        " do not divide codes of shape ", codes.shape(), " into groups of whole words");
  const int64_t columns = codes.size(1) * (32 / bits);
  return {codes.size(0), columns, columns / groups};
}

Tensor dequantize(const QuantizedWeight& weight) { return values_of(matrix_of(weight)); }

Tensor quantized_linear(const Tensor& input, const QuantizedWeight& weight, const OptionalTensor& bias, bool exact) {
  const QuantizedMatrix matrix = matrix_of(weight);
  check(compute_type(input.dtype()) == DType::Float32, kInvalidDType,
        "a quantised weight takes an input of float32 or 16-bit floats, but got ", input.dtype());
  check(input.rank() > 0 && input.size(-1) == matrix.columns(), kShapeMismatch, "an input of shape ", input.shape(),
        " does not fit a weight of shape ", Dims{matrix.rows(), matrix.columns()});
  const Device device = common_device({input, weight.codes, bias});
  if (bias) {
    check_floating(bias);
    check(bias.shape() == Dims{matrix.rows()}, kShapeMismatch, "bias must have shape [", matrix.rows(), "], but has ",
          bias.shape());
  }

  const Dims leading = input.shape().first(input.rank() - 1);
  const Tensor rows = reshape(input, {numel(leading), matrix.columns()});
  const Tensor out = empty({numel(leading), matrix.rows()}, DType::Float32, device);
  const Epilogue epilogue{.bias = bias ? dense(bias.view(), DType::Float32).expand(out.shape()) : View()};
  dispatch(QuantizedGemm{contiguous(rows.view(), DType::Float32), matrix, epilogue, !exact, out.view()});

  const auto gradient = [bits = weight.bits, codes = Saved(weight.codes), scales = Saved(weight.scales),
                         offsets = Saved(weight.offsets)](const Tensor& g) {
    return times_weight(g, matrix_of({*codes, *scales, *offsets, bits}));
  };
  const Tensor result = History("linear").input(rows, gradient).input(bias, kUnchanged).output(out);
  return to(view(result, leading + Dims{matrix.rows()}), input.dtype());
}

Tensor quantized_embedding(const Tensor& input, const QuantizedWeight& weight) {
  const int64_t columns = check_quantized(weight)[1];
  const Tensor indices = unsqueeze(flatten(indices_into(weight.codes, 0, input)), 1);
  const auto rows_of = [&](const Tensor& part) {
    return gather_unchecked(detach(part), 0, expand(indices, {-1, part.size(1)}));
  };
  const Tensor rows = dequantize({rows_of(weight.codes), rows_of(weight.scales), rows_of(weight.offsets), weight.bits});
  return view(rows, input.shape() + Dims{columns});
}

}  // namespace tw
