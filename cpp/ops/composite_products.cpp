#include "ops/composite_products.h"

#include "ops/arithmetic.h"
#include "ops/copying.h"
#include "ops/einsum.h"
#include "ops/products.h"
#include "ops/rearranging.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace tw {

Tensor addbmm(const Tensor& input, const Tensor& batch1, const Tensor& batch2, Scalar beta, Scalar alpha) {
  check(
      batch1.rank() == 3 && batch2.rank() == 3 && batch1.size(0) == batch2.size(0) && batch1.size(2) == batch2.size(1),
      kShapeMismatch, "shapes ", batch1.shape(), " and ", batch2.shape(),
      " are not equal batches of matrices that can be multiplied");
  // The batch joins the dimension that is summed over.
  return addmm(input, flatten(transpose(batch1, 0, 1), 1, 2), flatten(batch2, 0, 1), beta, alpha);
}

Tensor addmv(const Tensor& input, const Tensor& matrix, const Tensor& vector, Scalar beta, Scalar alpha) {
  check_rank(at_least_1d(input), 1, "input");
  check_rank(matrix, 2, "mat");
  check_rank(vector, 1, "vec");
  const Tensor addend = input.rank() > 0 ? unsqueeze(input, 1) : input;
  return squeeze(addmm(addend, matrix, unsqueeze(vector, 1), beta, alpha), Dims{1});
}

Tensor addr(const Tensor& input, const Tensor& vec1, const Tensor& vec2, Scalar beta, Scalar alpha) {
  check_rank(vec1, 1, "vec1");
  check_rank(vec2, 1, "vec2");
  const Dims shape = vec1.shape() + vec2.shape();
  check(is_broadcastable(input.shape(), shape), kShapeMismatch, "an addend of shape ", input.shape(),
        " does not broadcast to the product's ", shape);
  for (const Scalar factor : {alpha, beta}) check_factor(factor, result_type(std::array{input, vec1, vec2}));
  const auto formula = [&](Term x, Term a, Term b) { return beta == 0 ? a * alpha * b : x * beta + a * alpha * b; };
  return pointwise("addr", Typing::Any, formula, input, unsqueeze(vec1, 1), vec2);
}

Tensor cross(const Tensor& input, const Tensor& other, std::optional<int64_t> dim) {
  check_alike({input, other});
  const int d =
      dim ? existing_dim(input, *dim) : static_cast<int>(std::ranges::find(input.shape(), 3) - input.shape().begin());
  check(d < input.rank() && other.rank() == input.rank() && input.size(d) == 3 && other.size(d) == 3, kShapeMismatch,
        "expected tensors of one rank with vectors of size 3, but got shapes ", input.shape(), " and ", other.shape());
  const auto turned = [&](const Tensor& vectors, int64_t by) { return roll(vectors, {by}, Dims{d}); };
  const auto determinant = [](Term a1, Term b2, Term a2, Term b1) { return a1 * b2 - a2 * b1; };
  return pointwise("cross", Typing::Numeric, determinant, turned(input, -1), turned(other, 1), turned(input, 1),
                   turned(other, -1));
}

Tensor inner(const Tensor& input, const Tensor& other) {
  if (input.rank() == 0 || other.rank() == 0) return input * other;
  check(input.size(-1) == other.size(-1), kShapeMismatch, "shapes ", input.shape(), " and ", other.shape(),
        " must match in their last dimension");
  return tensordot(input, other, std::vector<Dims>{{-1}, {-1}});
}

Tensor kron(const Tensor& input, const Tensor& other) {
  const int rank = std::max(input.rank(), other.rank());
  const Dims blocks = Dims::filled(rank - input.rank(), 1) + input.shape();
  const Dims block = Dims::filled(rank - other.rank(), 1) + other.shape();
  Dims outer_shape;
  Dims inner_shape;
  Dims shape;
  for (int d = 0; d < rank; ++d) {
    outer_shape = outer_shape + Dims{blocks[d], 1};
    inner_shape = inner_shape + Dims{1, block[d]};
    shape.push_back(blocks[d] * block[d]);
  }
  return reshape(view(input, outer_shape) * view(other, inner_shape), shape);
}

Tensor bilinear(const Tensor& input1, const Tensor& input2, const Tensor& weight, const OptionalTensor& bias) {
  check_rank(weight, 3, "weight");
  check_alike({input1, input2, weight, bias});
  const Dims batch = input1.shape().first(existing_dim(input1, -1));
  check(input1.size(-1) == weight.size(1) && input2.shape() == batch + Dims{weight.size(2)}, kShapeMismatch,
        "inputs of shapes ", input1.shape(), " and ", input2.shape(), " do not suit each other and a weight of shape ",
        weight.shape());
  check(!bias || bias.shape() == weight.shape().first(1), kShapeMismatch, "bias must have shape ",
        weight.shape().first(1));
  const Tensor matrices = unflatten(linear(input2, flatten(weight, 0, 1), {}), -1, weight.shape().first(2));
  const Tensor out = sum(matrices * unsqueeze(input1, -2), Dims{-1}, false, input1.dtype());
  return bias ? out + bias : out;
}

}  // namespace tw
