#include "fft/transforms.h"

#include <cmath>

#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/pointwise.h"
#include "ops/rearranging.h"

namespace tw::fft {
namespace {

/// One `Fourier` command, on *parts*: a tensor whose last dimension has size 2 if it is complex, and 1 if it is real.
struct Step {
  Transform transform;
  int dim;
  int64_t size;
  double scale;

  int64_t frequencies() const { return transform.real_side == RealSide::Neither ? size : size / 2 + 1; }
};

/// Multiplies by `factor` the frequencies of a half spectrum that also stand for their conjugates.
Tensor weigh_mirrored(const Tensor& spectrum, const Step& step, double factor) {
  Dims shape = Dims::filled(spectrum.rank() - step.dim, 1).with(0, step.frequencies());
  shape.back() = 2;
  const Tensor weights = ones(shape, spectrum.dtype(), spectrum.device());
  fill(weights.view().slice(0, 1, (step.size - 1) / 2), factor);
  return spectrum * weights;
}

Tensor run_step(const Tensor& parts, const Step& step);

/// A transform's adjoint is the unscaled transform in the other direction.
Tensor step_gradient(const Tensor& gradient, const Step& step) {
  const auto adjoint = [&](const Tensor& parts, RealSide real_side) {
    return run_step(parts, {{real_side, !step.transform.inverse}, step.dim, step.size, step.scale});
  };
  if (step.transform.real_side == RealSide::Neither) return adjoint(gradient, RealSide::Neither);
  if (step.transform.real_side == RealSide::Input)
    return adjoint(weigh_mirrored(gradient, step, 0.5), RealSide::Output);
  return weigh_mirrored(adjoint(gradient, RealSide::Input), step, 2);
}

Tensor run_step(const Tensor& parts, const Step& step) {
  const int last = parts.rank() - 1;
  // The result keeps the input's order in memory, so that a transposed input needs no copy.
  Dims order = parts.view().select(last, 0).memory_order();
  order.push_back(last);
  const auto lines = [&](const View& view) {
    const View flat = slabs(view, order, step.dim, view.dtype());
    return flat.split(2, flat.shape[2] / view.shape.back());
  };
  const bool is_to_real = step.transform.real_side == RealSide::Output;
  const Dims shape = parts.shape().with(step.dim, is_to_real ? step.size : step.frequencies());
  const View out = View::empty(shape.with(last, is_to_real ? 1 : 2), order, parts.dtype(), parts.device());
  if (out.numel() > 0) dispatch(Fourier{step.transform.inverse, step.scale, lines(parts.view()), lines(out)});
  return History("fft").input(parts, [step](const Tensor& g) { return step_gradient(g, step); }).output(Tensor(out));
}

/// The whole spectrum of real parts. Half of it is computed, and the rest is its mirror image.
Tensor whole_spectrum(const Tensor& parts, const Step& step) {
  const auto& [transform, dim, size, scale] = step;
  const View half = run_step(detach(parts), {{RealSide::Input, transform.inverse}, dim, size, scale}).view();
  const View out = View::empty(half.shape.with(dim, size), half.memory_order(), half.dtype(), half.device());
  const int64_t mirrored = (size - 1) / 2;
  const View from = half.slice(dim, mirrored, mirrored, -1);
  const View to = out.slice(dim, half.shape[dim], mirrored);
  const int last = out.rank() - 1;
  copy(half, out.slice(dim, 0, half.shape[dim]));
  copy(from.select(last, 0), to.select(last, 0));
  map(to.select(last, 1), out.dtype(), [](Term imaginary) { return 0 - imaginary; }, from.select(last, 1));
  const auto gradient = [=](const Tensor& g) { return slice(step_gradient(g, step), last, 0, 1); };
  return History("fft").input(parts, gradient).output(Tensor(out));
}

Tensor floating_parts(const FieldTensor& input) {
  if (input.is_complex) return input.data;
  const DType dtype = is_floating(input.data.dtype()) ? input.data.dtype() : default_float;
  check(dtype == compute_type(dtype), kInvalidDType, "there is no complex dtype for ", dtype,
        "; convert the input to float32");
  return unsqueeze(to(input.data, dtype), -1);
}

/// The steps in the order that they run: the one with a real side is first or last.
std::vector<Step> plan_steps(Transform transform, const Dims& shape, const std::optional<Dims>& sizes, const Dims& dims,
                             const Norm& norm) {
  const int scaling = choose("norm", norm.value_or("backward"), {"backward", "ortho", "forward"});
  const double exponent = (transform.inverse ? 2 - scaling : scaling) / -2.0;
  std::vector<Step> steps;
  for (int i = 0; i < dims.size(); ++i) {
    const RealSide real_side = i + 1 == dims.size() ? transform.real_side : RealSide::Neither;
    const int64_t natural = real_side == RealSide::Output ? 2 * (shape[dims[i]] - 1) : shape[dims[i]];
    const int64_t size = sizes && (*sizes)[i] != -1 ? (*sizes)[i] : natural;
    check(size > 0, kInvalidArgument, "a transform needs at least one point, but dimension ", dims[i], " would have ",
          size);
    checked_numel({size, 2});
    steps.push_back({{real_side, transform.inverse}, static_cast<int>(dims[i]), size, std::pow(size, exponent)});
  }
  if (transform.real_side != RealSide::Output) std::ranges::reverse(steps);
  return steps;
}

}  // namespace

Tensor fitted(const Tensor& input, int dim, int64_t size) {
  if (size <= input.size(dim)) return size == input.size(dim) ? input : slice(input, dim, 0, size);
  return cat({input, zeros(input.shape().with(dim, size - input.size(dim)), input.dtype(), input.device())}, dim);
}

FieldTensor transform_dims(Transform transform, const FieldTensor& input, const std::optional<Dims>& sizes,
                           const std::optional<Dims>& dims, const Norm& norm) {
  const int count = dims ? dims->size() : sizes ? sizes->size() : input.rank();
  check(count <= input.rank(), kShapeMismatch, "shape ", input.shape(), " does not have ", count,
        " dimension(s) to transform");
  check(!sizes || sizes->size() == count, kInvalidArgument, "s and dim differ in length");
  check(count > 0 || transform.real_side == RealSide::Neither, kInvalidArgument, "no dimension is transformed");
  check(!input.is_complex || transform.real_side != RealSide::Input, kInvalidDType, "the input must be real, but is ",
        input.type());
  const Dims chosen = dims ? wrap_dims(*dims, input.rank()) : Dims::iota(input.rank()).from(input.rank() - count);

  Tensor parts = floating_parts(input);
  const int last = input.rank();
  for (const Step& step : plan_steps(transform, input.shape(), sizes, chosen, norm)) {
    if (step.transform.real_side == RealSide::Output) {
      parts = run_step(fitted(fitted(parts, step.dim, step.frequencies()), last, 2), step);
      return select(parts, last, 0);
    }
    const bool mirrors = step.transform.real_side == RealSide::Neither && parts.size(last) == 1;
    parts = (mirrors ? whole_spectrum : run_step)(fitted(parts, step.dim, step.size), step);
  }
  return any_field::from_pairs(count > 0 ? parts : clone(fitted(parts, last, 2)));
}

FieldTensor transform_dim(Transform transform, const FieldTensor& input, std::optional<int64_t> size, int64_t dim,
                          const Norm& norm) {
  const std::optional<Dims> sizes = size ? std::optional(per_dimension({*size}, 1, "n", 1)) : std::nullopt;
  return transform_dims(transform, input, sizes, Dims{dim}, norm);
}

FieldTensor shift(const FieldTensor& input, const std::optional<Dims>& dims, bool inverse) {
  Dims rolled = dims.value_or(Dims::iota(input.rank()));
  check(input.rank() > 0 && !rolled.empty(), kInvalidArgument, "there is no dimension to shift");
  Dims shifts;
  for (int64_t& dim : rolled) {
    dim = wrap_dim(dim, input.rank());
    shifts.push_back((input.shape()[dim] + (inverse ? 1 : 0)) / 2);
  }
  return {roll(input.data, shifts, rolled), input.is_complex};
}

}  // namespace tw::fft
