#include "elementwise/in_passes.h"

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

void run_in_passes(const FindExtreme& command) {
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

void run_in_passes(const Softmax& command) {
  const auto& [logarithmic, input, out] = command;
  const View peak = reduced(Reduction::Max, input);
  map(out, out.dtype(), [](Term x, Term largest) { return exp(x - largest); }, input, peak);
  const View total = reduced(Reduction::Sum, out);
  if (!logarithmic) return map(out, out.dtype(), [](Term x, Term sum) { return x / sum; }, out, total);
  map(total, out.dtype(), [](Term sum) { return log(sum); }, total);
  map(out, out.dtype(), [](Term x, Term largest, Term log_sum) { return x - largest - log_sum; }, input, peak, total);
}

}  // namespace tw
