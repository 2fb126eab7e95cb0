// Integer products as ordinary ones, on operands that are widened for the call.
#include "elementwise/term.h"
#include "lowering/decompose.h"

namespace tw {
namespace {

bool has_8_bits(const IntegerOperand& operand) {
  const DType dtype = operand.values.dtype();
  return (dtype == DType::Int8 || dtype == DType::UInt8) &&
         (!operand.zero_point || operand.zero_point.dtype() == dtype);
}

/// Whether a parameter is absent, or is broadcast along every dimension but `dim`.
bool varies_only_along(const View& parameter, std::optional<int> dim) {
  for (int d = 0; d < parameter.rank(); ++d) {
    if (d != dim && parameter.shape[d] > 1 && parameter.strides[d] != 0) return false;
  }
  return true;
}

bool is_per_tensor(const IntegerOperand& operand) {
  return operand.values.dtype() == DType::Float32 ||
         (has_8_bits(operand) && varies_only_along(operand.zero_point, {}) && varies_only_along(operand.scale, {}));
}

View empty_like(const View& view, DType dtype) {
  return View::empty(view.shape, view.memory_order(), dtype, view.device());
}

IntegerOperand as_integers(const IntegerOperand& operand) {
  return operand.values.dtype() == DType::Float32 ? quantize_dynamically(operand.values) : operand;
}

/// Float32 kernels are the quicker, and are exact while no sum can pass 2^24.
DType exact_sum_type(const IntegerOperand& left, const IntegerOperand& right, int64_t depth) {
  return has_8_bits(left) && has_8_bits(right) && depth * 255 * 255 <= 1 << 24 ? DType::Float32 : DType::Int32;
}

View less_zero_point(const View& values, const View& zero_point, DType dtype) {
  View out = empty_like(values, dtype);
  if (zero_point) {
    map(out, dtype, [](Term x, Term zero) { return x - zero; }, values, zero_point);
  } else {
    copy(values, out);
  }
  return out;
}

/// Scales the sums, and applies the epilogue, in one pass.
void finish_sums(const View& sums, const View& left_scale, const View& right_scale, const Epilogue& epilogue,
                 const View& out) {
  Map pass = epilogue_as_map(epilogue, sums, out);
  Expression scaled;
  std::vector<Term> inputs;
  inputs.reserve(pass.inputs.size());
  for (size_t i = 0; i < pass.inputs.size(); ++i) inputs.push_back(Term::input(scaled, i));
  std::optional<Term> factor;
  for (const View& scale : {left_scale, right_scale}) {
    if (!scale || !is_floating(out.dtype())) continue;
    const Term term = Term::input(scaled, pass.inputs.size());
    pass.inputs.push_back(scale.expand(out.shape));
    factor = factor ? *factor * term : term;
  }
  if (factor) inputs[0] = inputs[0] * *factor;
  Term::replay(pass.expression, inputs).back().finish();
  pass.expression = std::move(scaled);
  dispatch(pass);
}

}  // namespace

IntegerOperand quantize_dynamically(const View& values) {
  const Device device = values.device();
  View flat = values;
  if (!flat.is_dense()) copy(values, flat = empty_like(values, DType::Float32));
  flat = flat.permute(flat.memory_order()).reshape({1, values.numel(), 1}).value();
  const auto extreme = [&](Reduction reduction) {
    View out = View::zeros({}, DType::Float32, device);
    if (values.numel() > 0) dispatch(Reduce{reduction, flat, out.unsqueeze(0).unsqueeze(0)});
    return out;
  };
  const View lowest = extreme(Reduction::Min);
  const IntegerOperand out{empty_like(values, DType::UInt8), View::empty({}, DType::UInt8, device),
                           View::empty({}, DType::Float32, device)};
  const auto step = [](Term low, Term high) {
    const Term range = maximum(high, 0) - minimum(low, 0);
    return where(eq(range, 0), 1, range / 255);
  };
  map(out.scale, DType::Float32, step, lowest, extreme(Reduction::Max));
  const auto level_of_zero = [](Term low, Term scale) { return clip(round(-low / scale), 0, 255); };
  map(out.zero_point, DType::Float32, level_of_zero, lowest, out.scale);
  const auto level = [](Term x, Term scale, Term zero) { return clip(round(x / scale) + zero, 0, 255); };
  map(out.values, DType::Float32, level, values, out.scale, out.zero_point);
  return out;
}

bool has_usual_form(const IntegerGemm& command) {
  const IntegerOperand& b = command.b;
  const int columns = command.out.rank() - 1;
  return is_per_tensor(command.a) && has_8_bits(b) && varies_only_along(b.zero_point, columns) &&
         varies_only_along(b.scale, columns);
}

bool has_usual_form(const IntegerConvolution& command) {
  const IntegerOperand& weight = command.weight;
  return is_per_tensor(command.input) && has_8_bits(weight) && varies_only_along(weight.zero_point, 0) &&
         varies_only_along(weight.scale, 1);
}

void decompose(const IntegerGemm& command, const IntegerKernel& multiply) {
  const auto& [given, b, epilogue, out] = command;
  const IntegerOperand a = as_integers(given);
  const View sums = View::empty(out.shape, DType::Int32, out.device());
  multiply(less_zero_point(a.values, a.zero_point, DType::Int32), b, sums);
  finish_sums(sums, a.scale, b.scale, epilogue, out);
}

void decompose(const IntegerGemm& command) {
  decompose(command, [](const View& a, const IntegerOperand& b, const View& sums) {
    // A large weight is widened 16 MB at a time.
    constexpr int64_t kChunkElements = 1 << 22;
    const int dim = sums.rank() - 1;
    const int64_t columns = sums.shape[dim];
    const int64_t step = round_up(ceil_div(kChunkElements, std::max<int64_t>(b.values.numel() / columns, 1)), 8);
    for (int64_t start = 0; start < columns; start += step) {
      const auto part = [&](const View& view) {
        return view ? view.slice(dim, start, std::min(step, columns - start)) : view;
      };
      dispatch(Gemm{.a = a, .b = less_zero_point(part(b.values), part(b.zero_point), DType::Int32), .out = part(sums)});
    }
  });
}

void decompose(const IntegerConvolution& command) {
  const auto& [given, weight, sliding, groups, epilogue, out] = command;
  const IntegerOperand input = as_integers(given);
  const DType dtype = exact_sum_type(input, weight, numel(weight.values.shape.from(1)));
  const View sums = empty_like(out, dtype);
  dispatch(Convolution{.input = less_zero_point(input.values, input.zero_point, dtype),
                       .weight = less_zero_point(weight.values, weight.zero_point, dtype),
                       .sliding = sliding,
                       .groups = groups,
                       .out = sums});
  finish_sums(sums, input.scale, weight.scale, epilogue, out);
}

}  // namespace tw
