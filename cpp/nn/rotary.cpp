#include "nn/rotary.h"

#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/pointwise.h"
#include "ops/views.h"

namespace tw {

Tensor rotary_embedding(const Tensor& input, const Tensor& cosines, const Tensor& sines, int64_t width,
                        bool interleaved) {
  check_floating(input);
  const int last = existing_dim(input, -1);
  const int64_t features = input.size(last);
  check(width >= 0 && width <= features && width % 2 == 0, kShapeMismatch, "cannot rotate ", width, " of ", features,
        " features in pairs");
  const auto members = [&](const Tensor& whole, int64_t which) {
    return interleaved ? slice(whole, last, which, width / 2, 2) : slice(whole, last, which * width / 2, width / 2);
  };
  const Tensor out = empty_like(input);
  const std::array operands{members(input, 0), members(input, 1), cosines, sines};
  const auto first = [](Term a, Term b, Term c, Term s) { return a * c - b * s; };
  const auto second = [](Term a, Term b, Term c, Term s) { return a * s + b * c; };
  pointwise_into(members(out, 0), "rotary_embedding", expression_of<4>(first), operands);
  pointwise_into(members(out, 1), "rotary_embedding", expression_of<4>(second), operands);
  const auto rest = [&](const Tensor& whole) { return slice(whole, last, width, features - width); };
  if (width < features) copy_(rest(out), rest(input));
  return out;
}

}  // namespace tw
