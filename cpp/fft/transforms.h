// The transforms of torch.fft.
#pragma once

#include "complex/tensor.h"

namespace tw::fft {

/// Which side of a transform is real. The other side then has only the frequencies from 0 up, in the last dimension.
enum class RealSide : uint8_t { Neither, Input, Output };

struct Transform {
  RealSide real_side;
  bool inverse;
};

/// 'backward', 'ortho' or 'forward': which direction divides by the length. The default is the first.
using Norm = std::optional<std::string>;

/// Transforms `dims`, each first cut or padded with zeros to its entry in `sizes`, unless that is -1.
FieldTensor transform_dims(Transform transform, const FieldTensor& input, const std::optional<Dims>& sizes,
                           const std::optional<Dims>& dims, const Norm& norm);
FieldTensor transform_dim(Transform transform, const FieldTensor& input, std::optional<int64_t> size, int64_t dim,
                          const Norm& norm);

/// Rolls frequency 0 to the middle of each of `dims`, or with `inverse`, back to the start.
FieldTensor shift(const FieldTensor& input, const std::optional<Dims>& dims, bool inverse);

/// `input` with `dim` cut or padded with zeros to `size`, at its end.
Tensor fitted(const Tensor& input, int dim, int64_t size);

}  // namespace tw::fft
