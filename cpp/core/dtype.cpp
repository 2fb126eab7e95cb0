#include "core/dtype.h"

#include <algorithm>
#include <cfloat>

namespace tw {

double largest_finite(DType dtype) {
  if (dtype == DType::Float16) return Half{0x7bff}.to_float();
  if (dtype == DType::BFloat16) return BFloat16{0x7f7f}.to_float();
  return dtype == DType::Float64 ? DBL_MAX : FLT_MAX;
}

DType promote(DType a, DType b) {
  if (is_16_bit_float(a) && is_16_bit_float(b) && a != b) return DType::Float32;
  if (!is_integer(a) || !is_integer(b) || is_unsigned(a) == is_unsigned(b)) return std::max(a, b);
  const DType unsigned_type = is_unsigned(a) ? a : b;
  const DType signed_type = is_unsigned(a) ? b : a;
  const DType twice_as_wide = unsigned_type == DType::UInt8    ? DType::Int16
                              : unsigned_type == DType::UInt16 ? DType::Int32
                                                               : DType::Int64;
  return std::max(signed_type, twice_as_wide);
}

}  // namespace tw
