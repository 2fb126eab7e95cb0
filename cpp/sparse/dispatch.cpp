#include "sparse/dispatch.h"

#include "ops/arithmetic.h"
#include "ops/backward.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/products.h"
#include "ops/rearranging.h"
#include "ops/statistics.h"
#include "ops/transfer.h"
#include "ops/views.h"
#include "sparse/arithmetic.h"
#include "sparse/diagonals.h"
#include "sparse/layouts.h"
#include "sparse/products.h"
#include "sparse/reductions.h"
#include "sparse/shapes.h"
#include "sparse/subscripts.h"

namespace tw::any_layout {
namespace {

bool either_is_sparse(const AnyTensor& a, const AnyTensor& b) { return a.is_sparse() || b.is_sparse(); }

}  // namespace

AnyTensor like(const AnyTensor& model, Tensor values) {
  if (model.is_sparse() && values) return with_values({model}, values);
  return {std::move(values)};
}

void check_preserves_zero(const AnyTensor& input, const std::function<Tensor(const Tensor& zero)>& function) {
  const GradMode untracked(false);
  const Tensor result = function(zeros({}, input.values.dtype(), Device::Cpu));
  if (result.rank() > 0 || result.device() != Device::Cpu)
    refuse_sparse(input, "can only be combined with numbers here");
  check(read_double(result) == 0, kInvalidLayout, "this would change the zeros of a ", input.layout,
        " tensor of shape ", input.shape(),
        "; use mapValues() to change only the stored entries, or convert it with toDense() first");
}

AnyTensor run_op(Op op, const AnyOperand& first, std::span<const Tensor> others, Into into) {
  const auto run = [&](const Tensor& values, Into where) {
    std::array<Tensor, 3> operands{values};
    std::ranges::copy(others, operands.begin() + 1);
    return tw::run_op(op, std::span(operands).first(1 + others.size()), where);
  };
  if (first.is_sparse()) check_preserves_zero(first, [&](const Tensor& zero) { return run(zero, Into::New); });
  return like(first, run(first.values, into));
}

AnyTensor add(const AnyOperand& input, const AnyOperand& other, Scalar alpha, Scalar beta, Into into) {
  if (either_is_sparse(input, other)) return sparse::add(input, other, alpha, beta, into);
  return {scaled_add(input.values, other.values, alpha, beta, into)};
}

AnyTensor sub(const AnyOperand& input, const AnyOperand& other, Scalar alpha, Scalar beta, Into into) {
  if (either_is_sparse(input, other)) return sparse::sub(input, other, alpha, beta, into);
  return {scaled_sub(input.values, other.values, alpha, beta, into)};
}

AnyTensor mul(const AnyOperand& input, const AnyOperand& other, Scalar alpha, Into into) {
  if (either_is_sparse(input, other)) return sparse::mul(input, other, alpha, into);
  return {scaled_mul(input.values, other.values, alpha, into)};
}

AnyTensor div(const AnyOperand& input, const AnyOperand& other, const std::optional<std::string>& mode, Scalar alpha,
              Into into) {
  if (either_is_sparse(input, other)) return sparse::div(input, other, mode, alpha, into);
  return {divide(input.values, other.values, mode, alpha, into)};
}

AnyTensor reshape(const AnyTensor& input, const Dims& shape) {
  if (input.is_sparse()) return sparse::reshape({input}, shape);
  return {tw::reshape(input.values, shape)};
}

AnyTensor transpose(const AnyTensor& input, int64_t dim0, int64_t dim1) {
  if (input.is_sparse()) return sparse::transpose({input}, dim0, dim1);
  return {tw::transpose(input.values, dim0, dim1)};
}

AnyTensor t(const AnyTensor& input) {
  if (input.is_sparse()) return sparse::t({input});
  return {tw::t(input.values)};
}

AnyTensor cat(const sparse::AnyTensors& tensors, int64_t dim) {
  if (std::ranges::any_of(tensors, &AnyTensor::is_sparse)) return sparse::cat(tensors, dim);
  return {tw::cat(sparse::values_of(tensors), dim)};
}

AnyTensor repeat(const AnyTensor& input, const Dims& repeats) {
  if (input.is_sparse()) return sparse::repeat({input}, repeats);
  return {tw::repeat(input.values, repeats)};
}

AnyTensor index_select(const AnyTensor& input, int64_t dim, const Tensor& index) {
  if (input.is_sparse()) return sparse::index_select({input}, dim, index);
  return {tw::index_select(input.values, dim, index)};
}

AnyTensor narrow(const AnyTensor& input, int64_t dim, int64_t start, int64_t length) {
  if (input.is_sparse()) return sparse::narrow({input}, dim, start, length);
  return {tw::narrow(input.values, dim, start, length)};
}

AnyTensor select(const AnyTensor& input, int64_t dim, int64_t index) {
  if (input.is_sparse()) return sparse::select({input}, dim, index);
  return {tw::select(input.values, dim, index)};
}

AnyTensor at(const AnyTensor& input, const std::vector<Subscript>& subscripts) {
  if (input.is_sparse()) return sparse::at({input}, subscripts);
  return {tw::at(input.values, subscripts)};
}

Tensor diagonal(const AnyTensor& input, int64_t offset, int64_t dim1, int64_t dim2) {
  return input.is_sparse() ? sparse::diagonal({input}, offset, dim1, dim2)
                           : tw::diagonal(input.values, offset, dim1, dim2);
}

Tensor sum(const AnyTensor& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype, bool stored_only) {
  return input.is_sparse() ? sparse::sum({input}, dims, keepdim, dtype, stored_only)
                           : tw::sum(input.values, dims, keepdim, dtype);
}

Tensor mean(const AnyTensor& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype, bool stored_only) {
  return input.is_sparse() ? sparse::mean({input}, dims, keepdim, dtype, stored_only)
                           : tw::mean(input.values, dims, keepdim, dtype);
}

Tensor prod(const AnyTensor& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype, bool stored_only) {
  return input.is_sparse() ? sparse::prod({input}, dims, keepdim, dtype, stored_only)
                           : tw::prod(input.values, dims, keepdim, dtype);
}

Tensor amax(const AnyTensor& input, const ReducedDims& dims, bool keepdim, bool stored_only) {
  return input.is_sparse() ? sparse::amax({input}, dims, keepdim, stored_only) : tw::amax(input.values, dims, keepdim);
}

Tensor amin(const AnyTensor& input, const ReducedDims& dims, bool keepdim, bool stored_only) {
  return input.is_sparse() ? sparse::amin({input}, dims, keepdim, stored_only) : tw::amin(input.values, dims, keepdim);
}

Tensor sum_square(const AnyTensor& input, const ReducedDims& dims, bool keepdim, bool stored_only) {
  return input.is_sparse() ? sparse::sum_square({input}, dims, keepdim, stored_only)
                           : tw::sum_square(input.values, dims, keepdim);
}

Tensor mean_square(const AnyTensor& input, const ReducedDims& dims, bool keepdim, bool stored_only) {
  return input.is_sparse() ? sparse::mean_square({input}, dims, keepdim, stored_only)
                           : tw::mean_square(input.values, dims, keepdim);
}

Tensor log_sum(const AnyTensor& input, const ReducedDims& dims, bool keepdim, bool stored_only) {
  return input.is_sparse() ? sparse::log_sum({input}, dims, keepdim, stored_only)
                           : tw::log_sum(input.values, dims, keepdim);
}

Tensor logsumexp(const AnyTensor& input, const ReducedDims& dims, bool keepdim, bool stored_only) {
  return input.is_sparse() ? sparse::logsumexp({input}, dims, keepdim, stored_only)
                           : tw::logsumexp(input.values, dims, keepdim);
}

AnyTensor matmul(const AnyTensor& input, const AnyTensor& other) {
  if (either_is_sparse(input, other)) return sparse::matmul(input, other);
  return {tw::matmul(input.values, other.values)};
}

AnyTensor mm(const AnyTensor& input, const AnyTensor& mat2) {
  if (either_is_sparse(input, mat2)) return sparse::mm(input, mat2);
  return {tw::mm(input.values, mat2.values)};
}

Tensor mv(const AnyTensor& input, const AnyTensor& vector) {
  return either_is_sparse(input, vector) ? sparse::mv(input, vector) : tw::mv(input.values, vector.values);
}

AnyTensor addmm(const AnyTensor& input, const AnyTensor& mat1, const AnyTensor& mat2, Scalar beta, Scalar alpha) {
  if (either_is_sparse(mat1, mat2)) return sparse::addmm(input, mat1, mat2, beta, alpha);
  return {tw::addmm(input.dense(), mat1.values, mat2.values, beta, alpha)};
}

Tensor linear(const AnyTensor& input, const AnyTensor& weight, const OptionalTensor& bias) {
  if (either_is_sparse(input, weight)) return sparse::linear(input, weight, bias);
  return tw::linear(input.values, weight.values, bias);
}

void set_grad(const AnyTensor& tensor, const sparse::MaybeAnyTensor& gradient) {
  if (tensor.is_sparse()) return sparse::set_grad({tensor}, gradient);
  tw::set_grad(tensor.values, gradient ? gradient->dense() : Tensor());
}

}  // namespace tw::any_layout
