// The ops that take both dense and sparse tensors. Each looks at its operands' layouts, and calls the dense op or the
// sparse one. An op that is not here takes `Tensor`, and so refuses a sparse tensor.
#pragma once

#include <functional>

#include "ops/pointwise.h"
#include "ops/reductions.h"
#include "ops/subscripts.h"
#include "sparse/backward.h"

namespace tw::any_layout {

AnyTensor add(const AnyOperand& input, const AnyOperand& other, Scalar alpha, Scalar beta, Into into);
AnyTensor sub(const AnyOperand& input, const AnyOperand& other, Scalar alpha, Scalar beta, Into into);
AnyTensor mul(const AnyOperand& input, const AnyOperand& other, Scalar alpha, Into into);
AnyTensor div(const AnyOperand& input, const AnyOperand& other, const std::optional<std::string>& mode, Scalar alpha,
              Into into);
/// One op of elementwise/definitions.inc. `first` may be sparse if the op turns zero into zero.
AnyTensor run_op(Op op, const AnyOperand& first, std::span<const Tensor> others, Into into);

AnyTensor reshape(const AnyTensor& input, const Dims& shape);
AnyTensor transpose(const AnyTensor& input, int64_t dim0, int64_t dim1);
AnyTensor t(const AnyTensor& input);
AnyTensor cat(const sparse::AnyTensors& tensors, int64_t dim);
AnyTensor repeat(const AnyTensor& input, const Dims& repeats);
AnyTensor index_select(const AnyTensor& input, int64_t dim, const Tensor& index);
AnyTensor narrow(const AnyTensor& input, int64_t dim, int64_t start, int64_t length);
AnyTensor select(const AnyTensor& input, int64_t dim, int64_t index);
AnyTensor at(const AnyTensor& input, const std::vector<Subscript>& subscripts);
Tensor diagonal(const AnyTensor& input, int64_t offset, int64_t dim1, int64_t dim2);

// `stored_only` means nothing for a dense tensor, which stores every element.
Tensor sum(const AnyTensor& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype, bool stored_only);
Tensor mean(const AnyTensor& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype, bool stored_only);
Tensor prod(const AnyTensor& input, const ReducedDims& dims, bool keepdim, MaybeDType dtype, bool stored_only);
Tensor amax(const AnyTensor& input, const ReducedDims& dims, bool keepdim, bool stored_only);
Tensor amin(const AnyTensor& input, const ReducedDims& dims, bool keepdim, bool stored_only);
Tensor sum_square(const AnyTensor& input, const ReducedDims& dims, bool keepdim, bool stored_only);
Tensor mean_square(const AnyTensor& input, const ReducedDims& dims, bool keepdim, bool stored_only);
Tensor log_sum(const AnyTensor& input, const ReducedDims& dims, bool keepdim, bool stored_only);
Tensor logsumexp(const AnyTensor& input, const ReducedDims& dims, bool keepdim, bool stored_only);

AnyTensor matmul(const AnyTensor& input, const AnyTensor& other);
AnyTensor mm(const AnyTensor& input, const AnyTensor& mat2);
Tensor mv(const AnyTensor& input, const AnyTensor& vector);
AnyTensor addmm(const AnyTensor& input, const AnyTensor& mat1, const AnyTensor& mat2, Scalar beta, Scalar alpha);
Tensor linear(const AnyTensor& input, const AnyTensor& weight, const OptionalTensor& bias);

void set_grad(const AnyTensor& tensor, const sparse::MaybeAnyTensor& gradient);

/// A tensor with the layout and pattern of `model`, and these values. Undefined values give an undefined tensor.
AnyTensor like(const AnyTensor& model, Tensor values);

/// Extends a dense op to sparse tensors by running it on their stored values, as suits `clone` or `to`.
template <class... Rest>
auto on_values(Tensor (*op)(const Tensor&, Rest...)) {
  return [op](const AnyTensor& input, Rest... rest) { return like(input, op(input.values, rest...)); };
}

/// Refuses an elementwise function that would change the implicit zeros of a sparse tensor.
void check_preserves_zero(const AnyTensor& input, const std::function<Tensor(const Tensor& zero)>& function);

/// An op's argument, but asking for a new tensor where it asked for an in-place write.
inline Into out_of_place(Into /*into*/) { return Into::New; }
const auto& out_of_place(const auto& argument) { return argument; }

/// Like `on_values`, for an elementwise op. Whether it turns zero into zero depends on its other arguments, as in
/// `clamp`, so each call on a sparse tensor tries it on a zero first.
template <class First, class... Rest>
auto if_zero_is_preserved(Tensor (*op)(const First&, Rest...)) {
  using Input = std::conditional_t<std::is_same_v<First, Operand>, AnyOperand, AnyTensor>;
  return [op](const Input& input, Rest... rest) {
    if (input.is_sparse())
      check_preserves_zero(input, [&](const Tensor& zero) { return op(zero, out_of_place(rest)...); });
    return like(input, op(input.values, rest...));
  };
}

}  // namespace tw::any_layout
