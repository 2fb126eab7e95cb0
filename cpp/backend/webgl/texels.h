#pragma once

#include "core/view.h"

namespace tw::webgl {

/// Whether `dim` is contiguous and starts on a texel boundary, at every position in the other dimensions. A shader can
/// then read four neighbours along `dim` with one fetch.
inline bool has_texels_along(int64_t offset, const Dims& shape, const Dims& strides, int dim) {
  for (int d = 0; d < shape.size(); ++d) {
    if (shape[d] > 1 && (d == dim ? strides[d] != 1 : strides[d] % 4 != 0)) return false;
  }
  return offset % 4 == 0;
}

inline bool has_texels_along(const View& view, int dim) {
  return has_texels_along(view.offset, view.shape, view.strides, dim);
}

}  // namespace tw::webgl
