#pragma once

#include "ops/creation.h"
#include "ops/pointwise.h"

namespace tw {

/// The one stream of random numbers that both devices share.
struct RandomStream {
  uint64_t seed = 0;
  uint64_t draws = 0;
  uint64_t seedings = 0;
};

RandomStream& random_stream();
void manual_seed(int64_t seed);
/// The stream's seed and its position, as two int64 values.
Tensor get_rng_state();
void set_rng_state(const Tensor& state);

Tensor rand(const Dims& shape, DType dtype, Device device);
Tensor randn(const Dims& shape, DType dtype, Device device);
Tensor rand_like(const Tensor& input, MaybeDType dtype = {}, MaybeDevice device = {});
Tensor randn_like(const Tensor& input, MaybeDType dtype, MaybeDevice device);
Tensor randint(int64_t low, int64_t high, const Dims& shape, DType dtype, Device device);
Tensor randperm(int64_t count, DType dtype, Device device);
/// Ones with the probabilities in `input`, or with probability `p`.
Tensor bernoulli(const Tensor& input, std::optional<double> p);
Tensor multinomial(const Tensor& input, int64_t samples, bool replacement);
Tensor dropout(const Tensor& input, double p, bool training, Into into = Into::New);
Tensor uniform_(const Tensor& self, double from, double to);
Tensor normal_(const Tensor& self, double mean, double std);
/// Whole numbers from `from`, up to but not including `to`, or else up to the last of those that the dtype holds.
Tensor random_(const Tensor& self, int64_t from, std::optional<int64_t> to);

}  // namespace tw
