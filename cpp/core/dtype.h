#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/half.h"

namespace tw {

enum class DType : uint8_t {
  Bool,
  UInt8,
  Int8,
  UInt16,
  Int16,
  UInt32,
  Int32,
  Int64,
  Float16,
  BFloat16,
  Float32,
  Float64
};

inline constexpr std::array<std::string_view, 12> kDTypeNames{"bool",    "uint8",    "int8",    "uint16",
                                                              "int16",   "uint32",   "int32",   "int64",
                                                              "float16", "bfloat16", "float32", "float64"};

inline void append(std::string& text, DType dtype) { text += kDTypeNames[static_cast<int>(dtype)]; }

/// In order of promotion: a scalar changes a result's dtype only if it is of a higher category.
enum class Category : uint8_t { Bool, Integer, Floating };

constexpr bool is_floating(DType dtype) { return dtype >= DType::Float16; }
constexpr bool is_16_bit_float(DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16; }
constexpr bool is_integer(DType dtype) { return dtype != DType::Bool && !is_floating(dtype); }
constexpr bool is_unsigned(DType dtype) {
  return dtype == DType::UInt8 || dtype == DType::UInt16 || dtype == DType::UInt32;
}

constexpr Category category(DType dtype) {
  if (dtype == DType::Bool) return Category::Bool;
  return is_floating(dtype) ? Category::Floating : Category::Integer;
}

constexpr int item_size(DType dtype) {
  constexpr std::array<int, 12> kSizes{1, 1, 1, 2, 2, 4, 4, 8, 2, 2, 4, 8};
  return kSizes[static_cast<int>(dtype)];
}

/// The type that arithmetic on `dtype` runs in. Kernels exist for these five alone.
constexpr DType compute_type(DType dtype) {
  if (is_16_bit_float(dtype)) return DType::Float32;
  return item_size(dtype) < 4 ? DType::Int32 : dtype;
}

/// The dtype of a result that must be floating where no tensor says which: that of an integer's sine, or its sum with
/// 0.5.
inline DType default_float = DType::Float32;

/// For a floating dtype.
double largest_finite(DType dtype);

/// The smallest dtype that holds the values of both.
DType promote(DType a, DType b);

/// Calls `visitor` with a zero of the C++ type that stores `dtype`.
template <class Visitor>
decltype(auto) visit_dtype(DType dtype, Visitor&& visitor) {
  switch (dtype) {
    case DType::Bool: return visitor(bool{});
    case DType::UInt8: return visitor(uint8_t{});
    case DType::Int8: return visitor(int8_t{});
    case DType::UInt16: return visitor(uint16_t{});
    case DType::Int16: return visitor(int16_t{});
    case DType::UInt32: return visitor(uint32_t{});
    case DType::Int32: return visitor(int32_t{});
    case DType::Int64: return visitor(int64_t{});
    case DType::Float16: return visitor(Half{});
    case DType::BFloat16: return visitor(BFloat16{});
    case DType::Float32: return visitor(float{});
    default: return visitor(double{});
  }
}

/// Calls `visitor` with a zero of the C++ type that `dtype` computes in.
template <class Visitor>
decltype(auto) visit_compute_type(DType dtype, Visitor&& visitor) {
  switch (compute_type(dtype)) {
    case DType::UInt32: return visitor(uint32_t{});
    case DType::Int32: return visitor(int32_t{});
    case DType::Int64: return visitor(int64_t{});
    case DType::Float32: return visitor(float{});
    default: return visitor(double{});
  }
}

/// Calls `visitor` with a zero of the C++ type that the floating `dtype` computes in.
template <class Visitor>
decltype(auto) visit_floating_type(DType dtype, Visitor&& visitor) {
  return dtype == DType::Float64 ? visitor(double{}) : visitor(float{});
}

/// Calls `visitor` with a zero of the C++ type that stores `dtype`, which is one of the three that compute in float32.
template <class Visitor>
decltype(auto) visit_float32_storage(DType dtype, Visitor&& visitor) {
  if (dtype == DType::Float16) return visitor(Half{});
  return dtype == DType::BFloat16 ? visitor(BFloat16{}) : visitor(float{});
}

/// A cast that is defined for every value: floats truncate, then wrap; those beyond int64, and NaN, give its minimum.
template <class To, class From>
constexpr To convert(From value) {
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (Float16Storage<From>) {
    return convert<To>(value.to_float());
  } else if constexpr (Float16Storage<To>) {
    return To::from_float(static_cast<float>(value));
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    return static_cast<To>(value > From{-0x1p63} && value < From{0x1p63} ? static_cast<int64_t>(value) : INT64_MIN);
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace tw
