// Products with 8-bit weights whose rows are one group each. The activations get one scale for each row too, so whole
// rows are summed in integers. In exchange for their blocks, they keep as many bits as those sums leave room for.
#include <bit>

#include "backend/cpu/gemm/centred.h"
#include "backend/cpu/gemm/integer.h"
#include "backend/cpu/gemm/quantized.h"

namespace tw::cpu {

bool try_whole_rows(const QuantizedGemm& command) {
  const auto& [a, weight, epilogue, may_quantize_a, out] = command;
  const auto depth = static_cast<uint32_t>(weight.columns());
  // A sum of `depth` products of these bits and a byte fits in int32.
  const int magnitude_bits = std::min(14, 23 - std::bit_width(depth - 1));
  constexpr int kFewestBits = 10;
  if (weight.bits != 8 || weight.scales.shape[1] != 1 || magnitude_bits < kFewestBits) return false;

  const RoundedRows rows = round_rows(a, magnitude_bits);
  const BlockEpilogue<float> write_out(epilogue, out, 0);
  contract_integers({.a = rows.values, .b = weight.codes.transpose(0, 1), .out = out}, [&](const IntegerSums& done) {
    const auto [block, width, sums, floats, row_sums] = done;
    for (int j = 0; j < width; j += kLanes<float>) {
      const auto [scales, offsets] = visit_float32_storage(weight.scales.dtype(), [&]<class Stored>(Stored) {
        const auto from = [&](const View& part) { return load_as<float>(part.data<Stored>() + done.block.column + j); };
        return FloatPair{from(weight.scales), from(weight.offsets)};
      });
      for (int row = 0, at = j; row < block.rows; ++row, at += width) {
        const Floats shifts = offsets * splat(F32(), static_cast<float>(row_sums[row]));
        const Floats products = multiply_add(hn::ConvertTo(F32(), load(sums + at)), scales, shifts);
        store<float>(products * splat(F32(), rows.scales[block.row + row]), floats + at);
      }
    }
    write_out(block, floats, width);
  });
  return true;
}

}  // namespace tw::cpu
