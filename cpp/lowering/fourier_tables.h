// The constant factors of Fourier transforms. Each is a contiguous table of complex numbers, as real pairs, in the
// dtype and on the device of `like`. They are computed in float64, since a shader's `sin` is far too coarse, and then
// cached.
#pragma once

#include "core/view.h"

namespace tw {

/// Entry k is exp(-2πik / period), for k < count <= period.
View roots_of_unity(int64_t count, int64_t period, const View& like);

/// Entry [m, k] is exp(-2πimk / (rest * radix)).
View twiddle_factors(int64_t rest, int64_t radix, const View& like);

/// Entry k is exp(-πik² / size), for k < size.
View chirp(int64_t size, const View& like);

/// The transform of the conjugate of `chirp`, laid out from 1 - size to size - 1 around a circle of `padded` positions.
View chirp_spectrum(int64_t size, int64_t padded, const View& like);

}  // namespace tw
