#include "elementwise/term.h"
#include "lowering/decompose.h"

namespace tw {

void decompose(const Dequantize& command) {
  const QuantizedMatrix& matrix = command.matrix;
  const Device device = command.out.device();
  const View places = View::empty({32 / matrix.bits}, DType::Int32, device);
  dispatch(Iota{places});
  const View codes = View::empty(matrix.codes.shape + places.shape, DType::UInt8, device);
  const auto extract = [&](Term word, Term place) {
    return bitwise_and(bitwise_right_shift(word, place * matrix.bits), (1 << matrix.bits) - 1);
  };
  map(codes, DType::UInt32, extract, matrix.codes.unsqueeze(2), places);

  const Dims groups = matrix.scales.shape + Dims{matrix.group_size()};
  map(
      command.out.reshape(groups).value(), DType::Float32,
      [](Term code, Term scale, Term offset) { return code * scale + offset; }, codes.reshape(groups).value(),
      matrix.scales.unsqueeze(2), matrix.offsets.unsqueeze(2));
}

void decompose(const QuantizedGemm& command, int64_t chunk_elements) {
  const QuantizedMatrix& weight = command.weight;
  const int64_t step = round_up(ceil_div(chunk_elements, weight.columns()), 8);  // Whole tiles of the product.
  for (int64_t start = 0; start < weight.rows(); start += step) {
    const int64_t count = std::min(step, weight.rows() - start);
    const View values = View::empty({count, weight.columns()}, DType::Float32, command.out.device());
    dispatch(Dequantize{weight.slice_rows(start, count), values});
    Gemm product{.a = command.a,
                 .b = values.transpose(0, 1),
                 .epilogue = command.epilogue,
                 .out = command.out.slice(1, start, count)};
    for (View* view : product.epilogue.views()) {
      if (*view) *view = view->slice(1, start, count);
    }
    dispatch(product);
  }
}

}  // namespace tw
