#include "lowering/decompose.h"

#include "elementwise/term.h"

namespace tw {
namespace {

/// The reduction of [outer, size, inner], as [outer, 1, inner].
View reduced(Reduction reduction, const View& input) {
  const View out = View::empty({input.shape[0], input.shape[2]}, input.dtype(), input.device());
  dispatch(Reduce{reduction, input, out});
  return out.unsqueeze(1);
}

}  // namespace

void decompose(const FindExtreme& command) {
  const auto& [reduction, input, out] = command;
  const View positions = View::empty({input.shape[1], 1}, DType::Int32, out.device());
  dispatch(Iota{positions});
  const View marks = View::empty(input.shape, DType::Int32, out.device());
  map(
      marks, input.dtype(), [](Term x, Term best) { return logical_or(eq(x, best), isnan(x)); }, input,
      reduced(reduction, input));
  map(
      marks, DType::Int32, [](Term found, Term position) { return where(found, position, INT32_MAX); }, marks,
      positions);
  dispatch(Reduce{Reduction::Min, marks, out});
}

void decompose(const Softmax& command) {
  const auto& [logarithmic, input, out] = command;
  const View peak = reduced(Reduction::Max, input);
  map(out, out.dtype(), [](Term x, Term largest) { return exp(x - largest); }, input, peak);
  const View total = reduced(Reduction::Sum, out);
  if (!logarithmic) return map(out, out.dtype(), [](Term x, Term sum) { return x / sum; }, out, total);
  map(total, out.dtype(), [](Term sum) { return log(sum); }, total);
  map(out, out.dtype(), [](Term x, Term largest, Term log_sum) { return x - largest - log_sum; }, input, peak, total);
}

void decompose(const Normalize& command) {
  const auto& [centred, eps, input, weight, bias, out] = command;
  const DType dtype = out.dtype();
  const auto or_number = [&](const View& view, int fallback) {
    View number = view ? view : View::empty({}, dtype, Device::Cpu);
    if (!view) fill(number, fallback);
    return number;
  };
  const View moments = View::empty({input.shape[0], 1, Moments::kFields}, dtype, out.device());
  dispatch(Moments{centred, eps == 0, input.unsqueeze(2), moments});
  const auto field = [&](int index) { return moments.select(2, index); };
  const auto centring_field = [&](int index) { return or_number(centred ? field(index) : View(), 0); };
  const double share = 1 / static_cast<double>(input.shape[1]);
  const auto formula = [&](Term x, Term scale, Term mean, Term residual, Term squares, Term w, Term b) {
    return (x * scale - mean - residual) * rsqrt(squares * share + eps * scale * scale) * w + b;
  };
  map(out, dtype, formula, input, field(Moments::kScale), centring_field(Moments::kMean),
      centring_field(Moments::kResidual), field(Moments::kSquares), or_number(weight, 1), or_number(bias, 0));
}

void decompose(const Resample& command) {
  const auto& [mode, input, taps, chosen, out, inner_taps, inner_size] = command;
  const View halfway = View::empty(input.shape.with(1, out.shape[1]), out.dtype(), out.device());
  dispatch(Resample{mode, input, taps, {}, halfway});
  const Dims rows{out.shape[0] * out.shape[1], inner_size, input.shape[2] / inner_size};
  dispatch(Resample{
      mode, halfway.reshape(rows).value(), inner_taps, {}, out.reshape(rows.with(1, inner_taps.positions())).value()});
}

Map epilogue_as_map(const Epilogue& epilogue, const View& product, const View& out) {
  const auto& [alpha, beta, bias, offset, scale, shift, addend, activation] = epilogue;
  Map pass{.compute = out.dtype(), .out = out};
  const auto input = [&](const View& view) {
    pass.inputs.push_back(view);
    return Term::input(pass.expression, pass.inputs.size() - 1);
  };
  Term value = input(product);
  if (!(alpha == 1)) value = value * alpha;
  if (bias) value = value + input(bias);
  if (offset) value = value + input(offset);
  if (scale) value = value * input(scale);
  if (shift) value = value + input(shift);
  if (addend) value = value + (beta == 1 ? input(addend) : input(addend) * beta);
  value.through(activation).finish();
  return pass;
}

}  // namespace tw
