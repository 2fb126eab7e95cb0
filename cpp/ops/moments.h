// The mean and the sum of squared deviations, on which variances, Euclidean norms and normalisation layers are built.
#pragma once

#include "ops/pointwise.h"

namespace tw {

/// The fields of the `Moments` command, each with the reduced dimensions kept as size 1. They describe `input * scale`.
/// `mean` and `scale` count as constants, so `residual` carries the whole of the mean's gradient.
struct ScaledMoments {
  Tensor mean;
  Tensor residual;
  Tensor squares;
  Tensor scale;
  /// How many values each entry describes.
  double count;
  bool centred;
};

/// `input` is float32 or float64. If not `centred`, the mean is taken to be 0. `eps` is what the caller will add to the
/// variance.
ScaledMoments moments_of(const Tensor& input, const Dims& dims, bool centred, double eps = 0);

/// The variance of `input` itself: its sum of squared deviations, divided by `divisor`.
Tensor variance_of(const Tensor& input, const ScaledMoments& moments, double divisor);

}  // namespace tw
