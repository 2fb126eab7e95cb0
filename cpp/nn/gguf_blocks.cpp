#include "nn/gguf_blocks.h"

#include <cmath>
#include <utility>

namespace tw {
namespace {

constexpr int kMaxBlockElements = 256;
constexpr int kMaxBlockGroups = 16;

/// A block with one byte for each code. An element's value is its group's scale * code + offset.
struct UnpackedBlock {
  std::array<uint8_t, kMaxBlockElements> codes;
  std::array<float, kMaxBlockGroups> scales;
  std::array<float, kMaxBlockGroups> offsets;
};

float half_at(const uint8_t* bytes) { return Half{static_cast<uint16_t>(bytes[0] | bytes[1] << 8)}.to_float(); }

/// The low nibbles of `count` bytes are the first codes, and their high nibbles are the next.
void split_nibbles(const uint8_t* bytes, int count, uint8_t* codes) {
  for (int i = 0; i < count; ++i) {
    codes[i] = bytes[i] & 15;
    codes[count + i] = bytes[i] >> 4;
  }
}

/// Q4_0, Q4_1, Q5_0 and Q5_1: a scale, perhaps an offset, perhaps each code's fifth bit, and 32 nibbles.
template <int kBits, bool kHasOffset>
void unpack_nibble_block(const uint8_t* block, UnpackedBlock& out) {
  out.scales[0] = half_at(block);
  out.offsets[0] = kHasOffset ? half_at(block + 2) : -out.scales[0] * (1 << (kBits - 1));
  const uint8_t* fifth_bits = block + (kHasOffset ? 4 : 2);
  split_nibbles(fifth_bits + (kBits == 5 ? 4 : 0), 16, out.codes.data());
  if constexpr (kBits == 5) {
    for (int i = 0; i < 32; ++i) out.codes[i] |= (fifth_bits[i / 8] >> (i % 8) & 1) << 4;
  }
}

/// A scale and 32 signed bytes.
void unpack_q8_0(const uint8_t* block, UnpackedBlock& out) {
  out.scales[0] = half_at(block);
  out.offsets[0] = -128 * out.scales[0];
  for (int i = 0; i < 32; ++i) out.codes[i] = block[2 + i] ^ 128;
}

/// Q4_K and Q5_K: units for the scales and the minimums, 6-bit multiples of those for each of 8 groups, perhaps each
/// code's fifth bit, and 256 nibbles.
template <int kBits>
void unpack_k_block(const uint8_t* block, UnpackedBlock& out) {
  const float scale_unit = half_at(block);
  const float offset_unit = -half_at(block + 2);
  const uint8_t* multiples = block + 4;
  for (int i = 0; i < 4; ++i) {
    // The last four groups keep their top two bits in the bytes of the first four.
    out.scales[i] = scale_unit * static_cast<float>(multiples[i] & 63);
    out.offsets[i] = offset_unit * static_cast<float>(multiples[4 + i] & 63);
    out.scales[4 + i] = scale_unit * static_cast<float>((multiples[8 + i] & 15) | (multiples[i] >> 6) << 4);
    out.offsets[4 + i] = offset_unit * static_cast<float>(multiples[8 + i] >> 4 | (multiples[4 + i] >> 6) << 4);
  }
  const uint8_t* fifth_bits = block + 16;
  const uint8_t* nibbles = fifth_bits + (kBits == 5 ? 32 : 0);
  for (size_t pair = 0; pair < 4; ++pair) split_nibbles(nibbles + 32 * pair, 32, &out.codes[64 * pair]);
  if constexpr (kBits == 5) {
    for (int group = 0; group < 8; ++group) {
      for (int i = 0; i < 32; ++i) out.codes[32 * group + i] |= (fifth_bits[i] >> group & 1) << 4;
    }
  }
}

/// 256 nibbles, each code's top two bits, a signed multiple of the unit for each of 16 groups, and the unit.
void unpack_q6_k(const uint8_t* block, UnpackedBlock& out) {
  for (size_t half = 0; half < 2; ++half) {
    uint8_t* codes = &out.codes[128 * half];
    const uint8_t* top_bits = block + 128 + 32 * half;
    split_nibbles(block + 64 * half, 64, codes);
    for (int quarter = 0; quarter < 4; ++quarter) {
      for (int i = 0; i < 32; ++i) codes[32 * quarter + i] |= (top_bits[i] >> (2 * quarter) & 3) << 4;
    }
  }
  const float unit = half_at(block + 208);
  for (int group = 0; group < 16; ++group) {
    out.scales[group] = unit * static_cast<float>(static_cast<int8_t>(block[192 + group]));
    out.offsets[group] = -32 * out.scales[group];
  }
}

struct BlockType {
  std::string_view name;
  int elements;
  int bytes;
  int bits;  ///< Once repacked.
  int group_size;
  void (*unpack)(const uint8_t* block, UnpackedBlock& out);
};

constexpr std::array<BlockType, 8> kBlockTypes{{
    {"Q4_0", 32, 18, 4, 32, unpack_nibble_block<4, false>},
    {"Q4_1", 32, 20, 4, 32, unpack_nibble_block<4, true>},
    {"Q5_0", 32, 22, 8, 32, unpack_nibble_block<5, false>},
    {"Q5_1", 32, 24, 8, 32, unpack_nibble_block<5, true>},
    {"Q8_0", 32, 34, 8, 32, unpack_q8_0},
    {"Q4_K", 256, 144, 4, 32, unpack_k_block<4>},
    {"Q5_K", 256, 176, 8, 32, unpack_k_block<5>},
    {"Q6_K", 256, 210, 8, 16, unpack_q6_k},
}};

const BlockType& block_type(std::string_view name) {
  const auto found = std::ranges::find(kBlockTypes, name, &BlockType::name);
  check(found != kBlockTypes.end(), kInvalidArgument, "there is no block type ", name);
  return *found;
}

/// Writes `values` to a float32 or float16 view, from `first` on. Returns whether it holds them exactly.
bool store_exactly(std::span<const float> values, const View& out, int64_t first) {
  if (out.dtype() == DType::Float32) {
    std::ranges::copy(values, out.data<float>() + first);
    return true;
  }
  Half* to = out.data<Half>() + first;
  for (const float value : values) {
    *to = Half::from_float(value);
    if ((to++)->to_float() != value && !std::isnan(value)) return false;
  }
  return true;
}

}  // namespace

Dims gguf_block_layout(std::string_view type) {
  const BlockType& layout = block_type(type);
  return {layout.elements, layout.bytes, layout.bits, layout.group_size};
}

bool repack_gguf_blocks(std::string_view type, const Tensor& bytes, int64_t first, const Tensor& codes,
                        const Tensor& scales, const Tensor& offsets) {
  const BlockType& layout = block_type(type);
  const int64_t end = first + bytes.numel() / layout.bytes;
  const int code_bytes = layout.elements * layout.bits / 8;
  const int groups = layout.elements / layout.group_size;
  check(end * code_bytes <= codes.numel() * 4 && end * groups <= std::min(scales.numel(), offsets.numel()),
        kShapeMismatch, "the blocks do not fit the matrix");

  const uint8_t* from = bytes.view().data<uint8_t>();
  // Words are little-endian, so a word's first code is in the low bits of its first byte.
  uint8_t* to = reinterpret_cast<uint8_t*>(codes.view().bytes()) + first * code_bytes;
  UnpackedBlock block{};
  for (int64_t index = first; index < end; ++index, from += layout.bytes, to += code_bytes) {
    layout.unpack(from, block);
    if (layout.bits == 8) {
      std::copy_n(block.codes.data(), code_bytes, to);
    } else {
      for (size_t i = 0; std::cmp_less(i, code_bytes); ++i) to[i] = block.codes[2 * i] | block.codes[2 * i + 1] << 4;
    }
    if (!store_exactly(std::span(block.scales).first(groups), scales.view(), index * groups) ||
        !store_exactly(std::span(block.offsets).first(groups), offsets.view(), index * groups)) {
      return false;
    }
  }
  return true;
}

}  // namespace tw
