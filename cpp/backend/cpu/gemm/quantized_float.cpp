// Products with quantised weights that do not round the activations, for any group size.
#include "backend/cpu/gemm/micro_kernel.h"
#include "backend/cpu/gemm/products.h"
#include "backend/cpu/gemm/quantized.h"
#include "backend/cpu/simd/conversions.h"

namespace tw::cpu {
namespace {

constexpr int kStep = kLanes<float>;
/// With more rows, it is quicker to dequantise the weight once, into the panels of the float32 GEMM.
constexpr int kMostGemvRows = 2;

/// Each lane of the kernel takes one word of codes, and masks them out where they lie, with no shift. So for every four
/// words of a row, this has a vector of activations for each place in a word, divided by that place's value. A last
/// vector has their sums, which the offsets multiply.
std::vector<float> arrange_activations(const float* row, int words, int bits) {
  const int per_word = 32 / bits;
  std::vector<float> arranged(round_up(words, kStep) * (per_word + 1));
  for (int word = 0; word < words; ++word) {
    float* lane = &arranged[word / kStep * kStep * (per_word + 1) + word % kStep];
    float unit = 1;
    for (int place = 0; place < per_word; ++place, ++row, unit /= static_cast<float>(1 << bits)) {
      // The top code is shifted down, since it holds the sign bit.
      lane[place * kStep] = place + 1 < per_word ? *row * unit : *row;
      lane[per_word * kStep] += *row;
    }
  }
  return arranged;
}

template <int kBits, class Stored>
HWY_NOINLINE Floats widening_gemv(const float* a, const QuantizedMatrix& weight, int64_t first_row, int spacing,
                                  std::span<const GroupLookup> lookups) {
  constexpr int kPerWord = 32 / kBits;
  const RowPointers<uint32_t> codes = weight_rows<uint32_t>(weight.codes, first_row, spacing);
  const RowPointers<Stored> scales = weight_rows<Stored>(weight.scales, first_row, spacing);
  const RowPointers<Stored> offsets = weight_rows<Stored>(weight.offsets, first_row, spacing);
  const Tag<uint32_t> d;
  Floats totals[kStep];
  for (Floats& total : totals) total = zero(F32());
  int word = 0;
  for (const GroupLookup& lookup : lookups) {
    Vector<uint32_t> words[kStep];
    Floats dots[kStep];
    for (int row = 0; row < kStep; ++row) {
      words[row] = load(codes[row] + word);
      dots[row] = signed_to_floats(hn::ShiftRight<32 - kBits>(words[row])) * load(a + (kPerWord - 1) * kStep);
    }
    auto mask = splat(d, (1U << kBits) - 1);
    // Unrolled, this keeps every mask and every vector of activations in a register, and spills.
#pragma clang loop unroll(disable)
    for (const float* place = a; place != a + (kPerWord - 1) * kStep; place += kStep) {
      for (int row = 0; row < kStep; ++row)
        dots[row] = multiply_add(signed_to_floats(words[row] & mask), load(place), dots[row]);
      mask = hn::ShiftLeft<kBits>(mask);
    }
    for (int row = 0; row < kStep; ++row) {
      const Floats shifted = multiply_add(lookup.load(offsets[row]), load(a + kPerWord * kStep), totals[row]);
      totals[row] = multiply_add(lookup.load(scales[row]), dots[row], shifted);
    }
    word += kStep;
    a += (kPerWord + 1) * kStep;
  }
  return sums_of_lanes(totals);
}

/// Dequantises `depth` elements, from `k`, of `kStep` weight rows into one half of a panel.
template <int kBits>
HWY_NOINLINE void dequantize_half_panel(const QuantizedMatrix& weight, int64_t first_row, int k, int depth, float* to) {
  constexpr int kPerWord = 32 / kBits;
  const int words = depth / kPerWord;
  const int first_word = k / kPerWord;
  const auto group_words = static_cast<int>(weight.codes.shape[1]) / static_cast<int>(weight.scales.shape[1]);
  const int first_group = first_word / group_words;
  const int groups = (first_word + words - 1) / group_words + 1 - first_group;

  // Transposed, each vector has a lane for each row.
  constexpr int kCapacity = (kMaxDepth / kPerWord + kStep) * kStep;
  std::array<uint32_t, kCapacity> codes;
  std::array<float, kCapacity> scales;
  std::array<float, kCapacity> offsets;
  transpose_rows(weight_rows<uint32_t>(weight.codes, first_row), first_word, words, codes.data());
  visit_float32_storage(weight.scales.dtype(), [&]<class Stored>(Stored) {
    transpose_rows(weight_rows<Stored>(weight.scales, first_row), first_group, groups, scales.data());
    transpose_rows(weight_rows<Stored>(weight.offsets, first_row), first_group, groups, offsets.data());
  });

  const auto mask = splat(Tag<uint32_t>(), (1U << kBits) - 1);
  for (int group = 0, word = 0; group < groups; ++group) {
    const Floats scale = load(&scales[group * kStep]);
    const Floats offset = load(&offsets[group * kStep]);
#pragma clang loop unroll(disable)
    for (const int end = std::min(words, (first_group + group + 1) * group_words - first_word); word < end; ++word) {
      auto bits = load(&codes[word * kStep]);
      for (int place = 0; place < kPerWord; ++place, bits = hn::ShiftRight<kBits>(bits), to += kTileColumns<float>) {
        store<float>(multiply_add(signed_to_floats(place + 1 < kPerWord ? bits & mask : bits), scale, offset), to);
      }
    }
  }
}

void multiply_by_panels(const QuantizedGemm& command) {
  const auto& [a, weight, epilogue, may_quantize_a, out] = command;
  const auto kernel = weight.bits == 8   ? dequantize_half_panel<8>
                      : weight.bits == 4 ? dequantize_half_panel<4>
                                         : dequantize_half_panel<2>;
  const PanelPacker packer = [&](int64_t k, int depth, int64_t column, int columns, float* panels) {
    for (int j = 0; j < columns; j += kTileColumns<float>, panels += depth * kTileColumns<float>) {
      for (const int half : {0, kStep}) kernel(weight, column + j + half, static_cast<int>(k), depth, panels + half);
    }
  };
  const View b{weight.codes.storage, 0, {weight.columns(), weight.rows()}, {0, 0}};
  contract_with_packer({.a = a, .b = b, .out = out, .epilogue = epilogue}, packer);
}

}  // namespace

void multiply_in_floats(const QuantizedGemm& command) {
  const QuantizedMatrix& weight = command.weight;
  if (command.out.shape[0] > kMostGemvRows || weight.bits == 2) return multiply_by_panels(command);
  const auto words = static_cast<int>(weight.codes.shape[1]);
  const std::vector<GroupLookup> lookups = group_lookups(words, words / static_cast<int>(weight.scales.shape[1]));
  const auto kernel = visit_float32_storage(weight.scales.dtype(), [&]<class Stored>(Stored) {
    return weight.bits == 4 ? widening_gemv<4, Stored> : widening_gemv<8, Stored>;
  });
  std::vector<std::vector<float>> rows;
  rows.reserve(command.out.shape[0]);
  for (int64_t row = 0; row < command.out.shape[0]; ++row)
    rows.push_back(arrange_activations(command.a.data<float>() + row * weight.columns(), words, weight.bits));
  quantized_gemv(command, [&](int64_t row, int64_t column, int spacing, Scratch&) {
    return kernel(rows[row].data(), weight, column, spacing, lookups);
  });
}

}  // namespace tw::cpu
