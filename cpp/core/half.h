#pragma once

#include <bit>
#include <concepts>
#include <cstdint>

namespace tw {

/// An IEEE 754 half-precision number: storage only.
struct Half {
  uint16_t bits;

  /// Rounds to nearest, ties to even. `to_half` in glsl/dtypes.glsl does the same on the GPU.
  static constexpr Half from_float(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    const uint32_t magnitude = word & 0x7fffffffU;
    uint32_t rounded = 0;
    if (magnitude >= 0x47800000U) {  // 65536 or more
      rounded = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
    } else if (magnitude < 0x38800000U) {  // Subnormal: adding 0.5 leaves the rounded mantissa in the low bits.
      rounded = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000U;
    } else {
      rounded = (magnitude - 0x38000000U + 0xfffU + ((magnitude >> 13) & 1U)) >> 13;
    }
    return {static_cast<uint16_t>(rounded | ((word >> 16) & 0x8000U))};
  }

  constexpr float to_float() const {
    const uint32_t magnitude = bits & 0x7fffU;
    const uint32_t rebias = magnitude >= 0x7c00U ? 0x70000000U : 0x38000000U;
    const float value = magnitude < 0x400U ? static_cast<float>(magnitude) * 0x1p-24F
                                           : std::bit_cast<float>((magnitude << 13) + rebias);
    return (bits & 0x8000U) != 0 ? -value : value;
  }
};

/// The top half of a float32: storage only.
struct BFloat16 {
  uint16_t bits;

  /// Rounds to nearest, ties to even. `encode_bfloat16` in glsl/dtypes.glsl does the same on the GPU.
  static constexpr BFloat16 from_float(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    const bool is_nan = (word & 0x7fffffffU) > 0x7f800000U;
    return {static_cast<uint16_t>(is_nan ? 0x7fc0U : (word + 0x7fffU + ((word >> 16) & 1U)) >> 16)};
  }

  constexpr float to_float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

template <class T>
concept Float16Storage = std::same_as<T, Half> || std::same_as<T, BFloat16>;

}  // namespace tw
