// Random distributions, generators, and questions about dtypes.
#include "bindings/registry.h"
#include "ops/distributions.h"
#include "ops/random.h"
#include "ops/reinterpret.h"

namespace tw::bindings {
namespace {

/// Puts another stream in the place of the shared one, and gives the old one. A stream crosses as the halves of its
/// seed and its count of draws, each exact as a double. A trace that does this cannot be replayed.
Dims exchange_random_stream(const Dims& parts) {
  RandomStream& stream = random_stream();
  Dims old{static_cast<uint32_t>(stream.seed >> 32), static_cast<uint32_t>(stream.seed),
           static_cast<uint32_t>(stream.draws >> 32), static_cast<uint32_t>(stream.draws)};
  const auto joined = [&](int at) {
    return static_cast<uint64_t>(parts[at]) << 32 | static_cast<uint64_t>(parts[at + 1]);
  };
  stream = {joined(0), joined(2), stream.seedings + 1};
  return old;
}

}  // namespace

void define_tensor_making() {
  define("normal", normal);
  define("poisson", poisson);
  define("exponential_", exponential_);
  define("log_normal_", log_normal_);
  define("cauchy_", cauchy_);
  define("geometric_", geometric_);
  define("random_", random_);
  define("exchange_random_stream", exchange_random_stream);

  define("view_as_dtype", view_as_dtype);
  define("promote_types", promote);
  define("result_type", [](const Operand& a, const Operand& b) { return result_type(std::array<Tensor, 2>{a, b}); });
  define("set_default_dtype", [](DType dtype) { default_float = dtype; });
}

}  // namespace tw::bindings
