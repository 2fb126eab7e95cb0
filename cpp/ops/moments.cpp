#include "ops/moments.h"

#include "ops/copying.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace tw {
namespace {

/// A memory order in which `dims` are adjacent: the view's own if they already are, and otherwise with them innermost.
Dims order_with_adjacent(const View& view, const Dims& dims) {
  const Dims order = view.memory_order();
  int runs = 0;
  bool is_in_run = false;
  for (const int64_t d : order) {
    if (view.shape[d] == 1) continue;
    runs += dims.contains(d) && !is_in_run ? 1 : 0;
    is_in_run = dims.contains(d);
  }
  if (runs <= 1) return order;
  Dims kept;
  Dims reduced;
  for (const int64_t d : order) (dims.contains(d) ? reduced : kept).push_back(d);
  return kept + reduced;
}

/// Runs the command. The result views its first field, in the input's shape with `dims` as size 1.
View measure_moments(const Tensor& input, const Dims& dims, bool centred, bool scales_up) {
  const Dims order = order_with_adjacent(input.view(), dims);
  Dims kept = input.shape();
  Dims split{1, 1, 1};  // [outer, size, inner]
  for (const int64_t d : order) {
    split[dims.contains(d) ? 1 : split[1] == 1 ? 0 : 2] *= kept[d];
    if (dims.contains(d)) kept[d] = 1;
  }
  const View out = View::empty({split[0], split[2], Moments::kFields}, input.dtype(), input.device());
  if (input.numel() > 0) {
    const View values = contiguous(input.view().permute(order), input.dtype());
    dispatch(Moments{centred, scales_up, {values.storage, values.offset, split, contiguous_strides(split)}, out});
  } else {
    fill(out, 0);
    fill(out.select(2, Moments::kScale), 1);
  }
  Dims strides = strides_in_order(kept, order);
  for (int64_t& stride : strides) stride *= Moments::kFields;
  return {out.storage, 0, kept, strides};
}

/// The gradient formula of a multiple of `squares`: each scaled deviation, times `factor(gradient, scale)`.
template <class Factor>
auto deviations_times(const Tensor& input, const ScaledMoments& moments, Factor factor) {
  return [factor, centred = moments.centred, x = Saved(input), mean = moments.mean, residual = Saved(moments.residual),
          scale = moments.scale](const Tensor& g) {
    const Tensor factors = pointwise("moments", Typing::Any, factor, g, scale);
    const auto scaled = [](Term value, Term s, Term f) { return value * s * f; };
    if (!centred) return pointwise("moments", Typing::Any, scaled, *x, scale, factors);
    const auto formula = [](Term value, Term s, Term m, Term r, Term f) { return (value * s - m - r) * f; };
    return pointwise("moments", Typing::Any, formula, *x, scale, mean, *residual, factors);
  };
}

}  // namespace

ScaledMoments moments_of(const Tensor& input, const Dims& dims, bool centred, double eps) {
  // Beside any eps, a variance that underflows makes no difference.
  const View first = measure_moments(input, dims, centred, eps == 0);
  const auto field = [&](int index) { return Tensor({first.storage, index, first.shape, first.strides}); };
  const auto count = static_cast<double>(reduced_count(input, dims));
  ScaledMoments moments{field(Moments::kMean),
                        field(Moments::kResidual),
                        field(Moments::kSquares),
                        field(Moments::kScale),
                        count,
                        centred};
  if (!is_tracked(input)) return moments;

  const auto mean_gradient = [count, scale = moments.scale, shape = input.shape()](const Tensor& g) {
    return expand(
        pointwise("moments", Typing::Any, [&](Term each, Term s) { return each * s / count; }, g, scale), shape);
  };
  if (centred) History("moments").input(input, mean_gradient).output(moments.residual);
  const auto twice = [](Term g, Term scale) { return g * scale * 2; };
  History("moments").input(input, deviations_times(input, moments, twice)).output(moments.squares);
  return moments;
}

Tensor variance_of(const Tensor& input, const ScaledMoments& moments, double divisor) {
  const auto formula = [&](Term squares, Term scale) { return squares / divisor / scale / scale; };
  const Tensor variance = pointwise("var", Typing::Any, formula, detach(moments.squares), moments.scale);
  // Not through `squares`, whose own gradient would be divided by the scale twice, and could overflow.
  const auto factor = [divisor](Term g, Term scale) { return g * 2 / divisor / scale; };
  return History("var").input(input, deviations_times(input, moments, factor)).output(variance);
}

}  // namespace tw
