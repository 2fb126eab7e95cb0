#include "complex/products.h"

#include "complex/arithmetic.h"
#include "complex/reductions.h"
#include "complex/shapes.h"
#include "ops/einsum.h"
#include "ops/pointwise.h"
#include "ops/products.h"
#include "ops/rearranging.h"
#include "ops/views.h"

namespace tw::any_field {
namespace {

void check_rank(const FieldTensor& tensor, int rank, std::string_view name) {
  check(tensor.rank() == rank, kShapeMismatch, name, " must be ", rank, "-d, but has shape ", tensor.shape());
}

/// [..., k, n] as the real [..., 2k, 2n] that acts on rows of interleaved parts: x + iy becomes [[x, y], [-y, x]].
Tensor as_real_matrices(const FieldTensor& matrices) {
  const FieldTensor turned = make_complex(-imag(matrices), real(matrices));
  return flatten(stack({flatten(matrices.data, -2), flatten(turned.data, -2)}, -2), -3, -2);
}

}  // namespace

// One real product, of the four times the work that a complex one needs, which reads and writes interleaved parts.
FieldTensor matmul(const FieldTensor& input, const FieldTensor& other) {
  if (!input.is_complex && !other.is_complex) return matmul(input.data, other.data);
  check_alike({input, other});
  check(input.rank() > 0 && other.rank() > 0, kShapeMismatch, "expected at least 1-d tensors, but got shapes ",
        input.shape(), " and ", other.shape(), "; use mul() to scale");
  const bool is_vector = other.rank() == 1;
  const FieldTensor right = is_vector ? unsqueeze(other, 1) : other;
  check(input.size(-1) == right.size(-2), kShapeMismatch, "shapes ", input.shape(), " and ", other.shape(),
        " cannot be multiplied: the first has ", input.size(-1), " columns, and the second ", right.size(-2), " rows");
  const Tensor rows = matmul(flatten(input.data, -2), as_real_matrices(right));
  return from_pairs(is_vector ? rows : unflatten(rows, -1, {right.size(-1), 2}));
}

FieldTensor mm(const FieldTensor& input, const FieldTensor& mat2) {
  check_rank(input, 2, "input");
  check_rank(mat2, 2, "mat2");
  return matmul(input, mat2);
}

FieldTensor bmm(const FieldTensor& input, const FieldTensor& mat2) {
  check(input.rank() == 3 && mat2.rank() == 3 && input.size(0) == mat2.size(0), kShapeMismatch,
        "expected two equal batches of matrices, but got shapes ", input.shape(), " and ", mat2.shape(),
        "; matmul() broadcasts");
  return matmul(input, mat2);
}

FieldTensor mv(const FieldTensor& input, const FieldTensor& vector) {
  check_rank(input, 2, "input");
  check_rank(vector, 1, "vec");
  return matmul(input, vector);
}

FieldTensor outer(const FieldTensor& input, const FieldTensor& other) {
  check_rank(input, 1, "input");
  check_rank(other, 1, "vec2");
  return unsqueeze(input, 1) * other;
}

FieldTensor dot(const FieldTensor& input, const FieldTensor& other) {
  check_alike({input, other});
  if (!input.is_complex) return dot(input.data, other.data);
  check(input.rank() == 1 && input.shape() == other.shape(), kShapeMismatch,
        "expected two vectors of one length, but got shapes ", input.shape(), " and ", other.shape());
  return sum(input * other);
}

FieldTensor vdot(const FieldTensor& input, const FieldTensor& other) { return dot(conj(input), other); }

FieldTensor linear(const FieldTensor& input, const FieldTensor& weight, const std::optional<FieldTensor>& bias) {
  if (weight.rank() != 1) check_rank(weight, 2, "weight");
  const FieldTensor product = matmul(input, transpose(weight, 0, -1));
  return bias ? add_to_product(*bias, product, 1, 1) : product;
}

FieldTensor einsum(std::string_view equation, const FieldTensors& operands) {
  const Kinds kinds = kinds_of(operands);
  return {einsum_of_pairs(equation, data_of(operands), kinds), std::ranges::count(kinds, true) > 0};
}

FieldTensor add_to_product(const FieldTensor& addend, const FieldTensor& product, const FieldTensor& beta,
                           const FieldTensor& alpha) {
  check_alike({product, addend});
  check(product.is_complex || !(beta.is_complex || alpha.is_complex), kInvalidArgument, "a ", product.type(),
        " result needs real factors");
  check(is_broadcastable(addend.shape(), product.shape()), kShapeMismatch, "an addend of shape ", addend.shape(),
        " does not broadcast to the product's ", product.shape());
  const bool is_ignored = beta.as_number() == 0.0;
  return scaled(product, alpha) + (is_ignored ? where(Operand(false), addend, 0) : scaled(addend, beta));
}

FieldTensor bilinear(const FieldTensor& a, const FieldTensor& b,
                     const std::function<Tensor(const Tensor&, const Tensor&)>& op) {
  if (!b.is_complex) return partwise(a, [&](const Tensor& part) { return op(part, b.data); });
  if (!a.is_complex) return partwise(b, [&](const Tensor& part) { return op(a.data, part); });
  const auto [x, y, u, v] = std::array{real(a), imag(a), real(b), imag(b)};
  return make_complex(op(x, u) - op(y, v), op(x, v) + op(y, u));
}

}  // namespace tw::any_field
