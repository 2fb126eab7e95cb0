#include "linalg/products.h"

#include <limits>

#include "complex/functions.h"
#include "complex/reductions.h"
#include "linalg/lu.h"
#include "linalg/matrices.h"

namespace tw::linalg {
namespace {

/// The textbook dynamic programme for the cheapest order of a chain of products.
class MatrixChain {
 public:
  explicit MatrixChain(const FieldTensors& matrices) : matrices_(matrices), plans_(matrices.size() * matrices.size()) {
    const auto rows = [&](size_t i) { return static_cast<double>(matrices[i].size(0)); };
    for (size_t last = 1; last < matrices.size(); ++last) {
      const auto columns = static_cast<double>(matrices[last].size(1));
      for (size_t first = last; first-- > 0;) {
        Plan& best = plan(first, last);
        best.cost = std::numeric_limits<double>::infinity();
        for (size_t cut = first + 1; cut <= last; ++cut) {
          const double cost = plan(first, cut - 1).cost + plan(cut, last).cost + rows(first) * rows(cut) * columns;
          if (cost < best.cost) best = {cost, cut};
        }
      }
    }
  }

  FieldTensor product(size_t first, size_t last) {
    if (first == last) return matrices_[first];
    const size_t cut = plan(first, last).cut;
    return matmul(product(first, cut - 1), product(cut, last));
  }

 private:
  struct Plan {
    double cost = 0;
    size_t cut = 0;  ///< The first matrix of the last product's right operand.
  };

  Plan& plan(size_t first, size_t last) { return plans_[first * matrices_.size() + last]; }

  const FieldTensors& matrices_;
  std::vector<Plan> plans_;
};

/// The top right quarter of exp([Aᴴ G; 0 Aᴴ]) (Mathias, 1996).
FieldTensor matrix_exp_gradient(const FieldTensor& a, const FieldTensor& gradient) {
  const FieldTensor flipped = adjoint(a);
  const FieldTensor blocks =
      any_field::cat({any_field::cat({flipped, gradient}, -1), any_field::cat({or_zeros({}, a), flipped}, -1)}, -2);
  const int64_t size = a.size(-1);
  return narrow(top_rows(matrix_exp(blocks), size), -1, size, size);
}

}  // namespace

FieldTensor matrix_power(const FieldTensor& a, int64_t exponent) {
  check(a.rank() >= 2 && a.size(-1) == a.size(-2), kShapeMismatch, "A must be square matrices, but has shape ",
        a.shape());
  if (exponent == 0) return copy_(clone(a), identity_like(a));  // A copy, so that the gradient is zero and not absent.
  if (exponent == 1) return clone(a);
  FieldTensor square = exponent < 0 ? inv(a) : a;
  FieldTensor result;
  for (int64_t bits = exponent; bits != 0; bits /= 2) {
    if (bits % 2 != 0) result = result ? matmul(result, square) : square;
    if (bits / 2 != 0) square = matmul(square, square);
  }
  return result;
}

FieldTensor matrix_exp(const FieldTensor& a) {
  check_square(a);
  if (a.size(-1) == 1) return exp(a);
  return FieldHistory("matrix_exp",
                      run_routine(Routine::Exponential, a, {}, {{{{a.size(-1), a.size(-1)}, a.type()}}})[0])
      .input(a, [a = FieldSaved(a)](const FieldTensor& g) { return matrix_exp_gradient(*a, g); })
      .output();
}

FieldTensor multi_dot(const FieldTensors& tensors) {
  // Planning takes cubic time, and the product recurses along the chain.
  constexpr size_t kLongestChain = 1000;
  check(tensors.size() >= 2, kInvalidArgument, "expected at least 2 tensors, but got ", tensors.size());
  check(tensors.size() <= kLongestChain, kLimitExceeded, "a chain can have at most ", kLongestChain, " tensors");
  FieldTensors matrices = tensors;
  if (tensors.front().rank() == 1) matrices.front() = per_column(tensors.front());
  if (tensors.back().rank() == 1) matrices.back() = per_row(tensors.back());
  for (size_t i = 0; i < matrices.size(); ++i) {
    check(matrices[i].rank() == 2, kShapeMismatch, "tensor ", i, " must be a matrix, but has shape ",
          tensors[i].shape());
    check(i == 0 || matrices[i - 1].size(1) == matrices[i].size(0), kShapeMismatch, "tensor ", i, " of shape ",
          tensors[i].shape(), " does not fit the one before it");
  }
  const Dims shape = tensors.front().shape().first(tensors.front().rank() - 1) + tensors.back().shape().from(1);
  return reshape(MatrixChain(matrices).product(0, matrices.size() - 1), shape);
}

FieldTensor vecdot(const FieldTensor& x, const FieldTensor& y, int64_t dim) {
  any_field::check_alike({x, y});
  check(is_floating(x.type().part), kInvalidDType, "x and y must be floating-point or complex, but are ", x.type());
  return sum(conj(x) * y, Dims{dim});
}

FieldTensor vander(const FieldTensor& x, std::optional<int64_t> columns) {
  const FieldTensor values = per_row(x.rank() == 0 ? unsqueeze(x, 0) : x);
  const int64_t count = columns.value_or(values.size(-2));
  check(count > 1, kInvalidArgument, "N must be greater than 1, but is ", count);
  const FieldTensor powers = cumprod(expand(values, values.shape().with(values.rank() - 1, count - 1)), -1);
  return any_field::cat({any_field::ones(values.shape(), powers.type(), x.device()), powers}, -1);
}

}  // namespace tw::linalg
