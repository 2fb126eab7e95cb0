// Runs any elementwise formula as an op, with broadcasting, promotion, an in-place form and gradients:
//
//   Tensor softsign(const Tensor& input) {
//     return pointwise("softsign", Typing::ToFloating, [](Term x) { return x / (1 + abs(x)); }, input);
//   }
#pragma once

#include "elementwise/term.h"
#include "ops/operands.h"

namespace tw {

/// Where the result goes. The binding gives an op that takes this an in-place twin, `name_`.
struct Into {
  static const Into New;
  static const Into FirstOperand;

  bool is_first_operand;
  /// The caller's `out`. An op that is not in place may write its result there and return it, to save the caller a
  /// copy.
  const Tensor* offered = nullptr;

  bool operator==(const Into& other) const { return is_first_operand == other.is_first_operand; }
};

inline constexpr Into Into::New{false};
inline constexpr Into Into::FirstOperand{true};

/// `name` must outlive the graph.
Tensor run_pointwise(std::string_view name, Typing typing, Expression expression, std::span<const Tensor> operands,
                     Into into);

/// Writes the result to `out`, converting it to that dtype in the same pass.
Tensor pointwise_into(const Tensor& out, std::string_view name, Expression expression,
                      std::span<const Tensor> operands);

template <class Formula, class... Operands>
Tensor pointwise(std::string_view name, Typing typing, Into into, const Formula& formula, const Operands&... operands) {
  const std::array<Tensor, sizeof...(operands)> tensors{operands...};
  return run_pointwise(name, typing, expression_of<sizeof...(operands)>(formula), tensors, into);
}

template <class Formula, class... Operands>
  requires(!std::same_as<Formula, Into>)
Tensor pointwise(std::string_view name, Typing typing, const Formula& formula, const Operands&... operands) {
  return pointwise(name, typing, Into::New, formula, operands...);
}

/// One op of elementwise/definitions.inc.
Tensor run_op(Op op, std::span<const Tensor> operands, Into into = Into::New);

template <class... Operands>
concept HasTensor = (std::derived_from<Operands, Tensor> || ...);

#define TW_ELEMENTWISE(name, arity, ...)                                      \
  template <class... Operands>                                                \
    requires(HasTensor<Operands...> && sizeof...(Operands) == arity &&        \
             (std::convertible_to<Operands, Operand> && ...))                 \
  Tensor name(const Operands&... operands) {                                  \
    return run_op(Op::name, std::array<Tensor, arity>{Operand(operands)...}); \
  }
#include "elementwise/definitions.inc"

// clang-format off
inline Tensor operator-(const Tensor& a) { return neg(a); }
template <class A, class B> requires HasTensor<A, B> Tensor operator+(const A& a, const B& b) { return add(a, b); }
template <class A, class B> requires HasTensor<A, B> Tensor operator-(const A& a, const B& b) { return sub(a, b); }
template <class A, class B> requires HasTensor<A, B> Tensor operator*(const A& a, const B& b) { return mul(a, b); }
template <class A, class B> requires HasTensor<A, B> Tensor operator/(const A& a, const B& b) { return div(a, b); }
// clang-format on

}  // namespace tw
