#include "ops/pointwise.h"

#include "elementwise/derivatives.h"
#include "ops/copying.h"

namespace tw {
namespace {

using Kind = Expression::Step::Kind;

/// The form of a result, and the dtype that its operands meet in.
struct Signature : Form {
  DType operand_dtype;
};

Signature signature(Typing typing, std::span<const Tensor> operands) {
  DType dtype = result_type(operands);
  if (typing == Typing::ToFloating && !is_floating(dtype)) dtype = default_float;
  check(dtype != DType::Bool || typing != Typing::Numeric, kInvalidDType,
        "bool tensors are not supported; use a logical op, or convert with to()");
  check(!is_floating(dtype) || typing != Typing::Bitwise, kInvalidDType, "expected integers or bools, but got ", dtype);
  Dims shape = operands[0].shape();
  for (const Tensor& operand : operands.subspan(1)) {
    if (operand.shape() != shape) shape = broadcast_shapes(shape, operand.shape());
  }
  return {{shape, typing == Typing::Predicate ? DType::Bool : dtype, common_device(operands)}, dtype};
}

/// A result is laid out like its first operand that is not broadcast.
View allocate_result(const Form& form, std::span<const Tensor> operands) {
  const auto model = std::ranges::find_if(operands, [&](const Tensor& operand) {
    return operand.shape() == form.shape && !operand.view().strides.contains(0);
  });
  if (model == operands.end() || model->view().is_contiguous()) return View::empty(form.shape, form.dtype, form.device);
  return View::empty(form.shape, model->view().memory_order(), form.dtype, form.device);
}

/// The tensor that the caller offered, if the result can go straight there, or else a new one.
Tensor result_for(Into into, const Form& form, std::span<const Tensor> operands) {
  const Tensor* out = into.offered;
  const bool fits = out != nullptr && out->shape() == form.shape && out->dtype() == form.dtype &&
                    out->device() == form.device && !out->requires_grad() && !out->view().overlaps_itself();
  return fits ? *out : Tensor(allocate_result(form, operands));
}

void evaluate(Expression expression, DType dtype, std::span<const Tensor> operands, const View& out) {
  check(dtype != DType::Float64 || capabilities(out.device()).has_float64, kInvalidDType, "the '", out.device(),
        "' device has no float64; convert with to('float32') first");
  std::vector<View> inputs;
  inputs.reserve(operands.size());
  for (const Tensor& operand : operands) {
    View& input = inputs.emplace_back(operand.view());
    if (input.shares_memory(out)) input = apart_from(input, out);
    if (input.shape != out.shape) input = input.expand(out.shape);
  }
  dispatch(Map{std::move(expression), compute_type(dtype), std::move(inputs), out});
}

/// A step at a time. Differentiating a whole derivative again and again would double its length each time.
Tensor interpret(const Expression& expression, std::span<const Tensor> inputs, DType dtype) {
  Tensors values;
  for (const auto& [kind, op, operands] : expression.steps) {
    if (kind == Kind::Input) values.push_back(to(inputs[operands[0]], dtype));
    if (kind == Kind::Constant) values.push_back(to(Operand(expression.constants[operands[0]]), dtype));
    if (kind != Kind::Apply) continue;
    const std::array arguments{values[operands[0]], values[operands[1]], values[operands[2]]};
    values.push_back(to(run_op(op, std::span(arguments).first(info(op).arity)), dtype));
  }
  return values.back();
}

Tensor run_derivative(const Expression& expression, std::span<const Tensor> inputs, const Form& form) {
  if (expression.size() == 1) return inputs[0];
  if (GradMode::enabled || expression.size() > Expression::kMaxSteps) return interpret(expression, inputs, form.dtype);
  const View out = allocate_result(form, inputs);
  evaluate(expression, form.dtype, inputs, out);
  return Tensor(out);
}

/// `overwritten` is a view about to be written: operands that share its storage are saved as copies.
Tensor record(std::string_view name, const Expression& expression, std::span<const Tensor> operands,
              const Tensor& result, const View& overwritten) {
  const auto save = [&](int input) {
    if (input == kGradientInput) return Saved();
    if (input == kResultInput) return Saved::output(result);
    const Tensor& operand = operands[input - kFirstOperandInput];
    return Saved(overwritten && operand.view().shares_memory(overwritten) ? clone(operand) : operand);
  };
  History history(name);
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!is_tracked(operands[i])) continue;
    Pruned derivative = differentiate(expression, static_cast<int>(operands.size()), static_cast<int>(i));
    if (derivative.expression.size() == 1) {
      history.input(operands[i], kUnchanged);
      continue;
    }
    // The gradient comes first, and is not known yet.
    std::vector<Saved> saved;
    for (const int input : std::span(derivative.inputs).subspan(1)) saved.push_back(save(input));
    const bool saves = !saved.empty();
    const auto formula = [derivative = std::move(derivative.expression), saved = std::move(saved)](const Tensor& g) {
      Tensors inputs{g};
      for (const Saved& each : saved) inputs.push_back(*each);
      return run_derivative(derivative, inputs, g.form());
    };
    history.input(operands[i], formula, saves);
  }
  return history.output(result);
}

}  // namespace

Tensor run_pointwise(std::string_view name, Typing typing, Expression expression, std::span<const Tensor> operands,
                     Into into) {
  const Signature result = signature(typing, operands);
  const Tensor& self = operands[0];
  if (into == Into::FirstOperand) check_holds(self, result);

  if (!is_floating(result.dtype) || std::ranges::none_of(operands, is_tracked)) {
    if (into == Into::FirstOperand && is_tracked(self)) {
      return copy_(self, run_pointwise(name, typing, std::move(expression), operands, Into::New));
    }
    if (into == Into::FirstOperand) check_writable(self);
    Tensor out = into == Into::New ? result_for(into, result, operands) : self;
    evaluate(std::move(expression), result.operand_dtype, operands, out.view());
    return out;
  }

  const Tensor out(allocate_result(result, operands));
  evaluate(expression, result.operand_dtype, operands, out.view());
  if (into == Into::New) return record(name, expression, operands, out, {});
  return update(self, record(name, expression, operands, out, self.view()));
}

Tensor run_op(Op op, std::span<const Tensor> operands, Into into) {
  Expression expression;
  expression.steps.reserve(operands.size() + 1);
  Expression::Step step{Kind::Apply, op, {}};
  for (size_t i = 0; i < operands.size(); ++i) {
    step.operands[i] = i;
    Term::input(expression, i);
  }
  expression.steps.push_back(step);
  return run_pointwise(info(op).name, info(op).typing, std::move(expression), operands, into);
}

Tensor pointwise_into(const Tensor& out, std::string_view name, Expression expression,
                      std::span<const Tensor> operands) {
  const Signature result = signature(Typing::Any, operands);
  check_holds(out, result);
  if (is_tracked(out) || std::ranges::any_of(operands, is_tracked)) {
    return copy_(out, run_pointwise(name, Typing::Any, std::move(expression), operands, Into::New));
  }
  check_writable(out);
  evaluate(std::move(expression), result.operand_dtype, operands, out.view());
  return out;
}

}  // namespace tw
