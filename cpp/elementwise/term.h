// Builds an `Expression` from ordinary C++ arithmetic:
//
//   map(out, DType::Float32, [&](Term x, Term y) { return relu(x + y * alpha); }, a, b);
#pragma once

#include <concepts>
#include <span>
#include <utility>

#include "core/backend.h"
#include "elementwise/op.h"

namespace tw {

/// One step of an expression under construction.
class Term {
 public:
  static Term input(Expression& expression, size_t index);

  /// A number in this term's expression. It reaches shaders as a uniform, never as text.
  Term constant(Scalar value) const;

  /// Applies `op` to operands that are terms or numbers, at least one of them a term.
  template <class... Operands>
  static Term apply(Op op, const Operands&... operands) {
    const Term* owner = nullptr;
    ((owner = either(owner, operands)), ...);
    return add_step(*owner->expression_, {Expression::Step::Kind::Apply, op, {owner->step_of(operands)...}});
  }

  /// Copies the steps of `function` with `arguments` as its inputs, giving a term for each.
  static std::vector<Term> replay(const Expression& function, std::span<const Term> arguments);

  /// The value of an expression of one input, at this term.
  Term through(const Expression& function) const { return replay(function, {this, 1}).back(); }

  /// Makes this term the value of its expression.
  void finish() const { expression_->steps.resize(step_ + 1); }

 private:
  Term(Expression& expression, uint8_t step) : expression_(&expression), step_(step) {}
  static Term add_step(Expression& expression, Expression::Step step);

  static const Term* either(const Term* /*found*/, const Term& term) { return &term; }
  static const Term* either(const Term* found, Scalar /*number*/) { return found; }
  static uint8_t step_of(const Term& term) { return term.step_; }
  uint8_t step_of(Scalar number) const { return constant(number).step_; }

  Expression* expression_;
  uint8_t step_;
};

template <class... Operands>
concept HasTerm = (std::same_as<Operands, Term> || ...);

#define TW_ELEMENTWISE(name, arity, ...)                           \
  template <class... Operands>                                     \
    requires(HasTerm<Operands...> && sizeof...(Operands) == arity) \
  Term name(const Operands&... operands) {                         \
    return Term::apply(Op::name, operands...);                     \
  }
#include "elementwise/definitions.inc"

// clang-format off
inline Term operator-(Term a) { return neg(a); }
template <class A, class B> requires HasTerm<A, B> Term operator+(const A& a, const B& b) { return add(a, b); }
template <class A, class B> requires HasTerm<A, B> Term operator-(const A& a, const B& b) { return sub(a, b); }
template <class A, class B> requires HasTerm<A, B> Term operator*(const A& a, const B& b) { return mul(a, b); }
template <class A, class B> requires HasTerm<A, B> Term operator/(const A& a, const B& b) { return div(a, b); }
// clang-format on

/// The expression that `formula` makes of its `kArity` inputs.
template <size_t kArity, class Formula>
Expression expression_of(const Formula& formula) {
  Expression expression;
  expression.steps.reserve(8);
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    const std::array<Term, kArity> inputs{Term::input(expression, kIndex)...};
    formula(inputs[kIndex]...).finish();
  }(std::make_index_sequence<kArity>());
  return expression;
}

/// out = formula(inputs...) in one pass, with the inputs broadcast to out's shape.
template <class Formula, std::same_as<View>... Inputs>
void map(const View& out, DType dtype, const Formula& formula, const Inputs&... inputs) {
  std::vector<View> expanded;
  expanded.reserve(sizeof...(inputs));
  (expanded.push_back(inputs.expand(out.shape)), ...);
  dispatch(Map{expression_of<sizeof...(inputs)>(formula), compute_type(dtype), std::move(expanded), out});
}

/// Sets every element of `out`.
void fill(const View& out, Scalar value);

struct Pruned {
  Expression expression;
  /// Which of the original's inputs each of its own is.
  std::vector<int> inputs;
};

/// Keeps only the steps, constants and inputs that the last step depends on.
Pruned prune(const Expression& full);

}  // namespace tw
