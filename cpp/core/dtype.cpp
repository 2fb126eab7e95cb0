#include "core/dtype.h"

#include <algorithm>

namespace tw {

DType promote(DType a, DType b) {
  if (!is_integer(a) || !is_integer(b) || is_unsigned(a) == is_unsigned(b)) return std::max(a, b);
  const DType unsigned_type = is_unsigned(a) ? a : b;
  const DType signed_type = is_unsigned(a) ? b : a;
  const DType twice_as_wide = unsigned_type == DType::UInt8    ? DType::Int16
                              : unsigned_type == DType::UInt16 ? DType::Int32
                                                               : DType::Int64;
  return std::max(signed_type, twice_as_wide);
}

}  // namespace tw
