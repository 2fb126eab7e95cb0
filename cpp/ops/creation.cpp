#include "ops/creation.h"

#include <cmath>

#include "elementwise/term.h"

namespace tw {
namespace {

Tensor filled(Tensor out, Scalar value) {
  if (is_integer(out.dtype())) {
    const auto stored = visit_dtype(out.dtype(), [&]<class T>(T) { return convert<double>(value.as<T>()); });
    // As in PyTorch, a small negative number may wrap into an unsigned type.
    const double span = is_unsigned(out.dtype()) ? std::ldexp(1, 8 * item_size(out.dtype())) : 0;
    const double wanted = std::trunc(value.as<double>());
    check(stored == wanted || stored == wanted + span, kInvalidArgument, value, " does not fit in ", out.dtype());
  }
  fill(out.view(), value);
  return out;
}

}  // namespace

Tensor empty(const Dims& shape, DType dtype, Device device) { return Tensor(View::empty(shape, dtype, device)); }

Tensor zeros(const Dims& shape, DType dtype, Device device) { return Tensor(View::zeros(shape, dtype, device)); }

Tensor ones(const Dims& shape, DType dtype, Device device) { return full(shape, 1, dtype, device); }

Tensor full(const Dims& shape, Scalar value, DType dtype, Device device) {
  return filled(empty(shape, dtype, device), value);
}

Tensor empty_like(const Tensor& input, MaybeDType dtype, MaybeDevice device) {
  return Tensor(View::empty(input.shape(), input.view().memory_order(), dtype.value_or(input.dtype()),
                            device.value_or(input.device())));
}

Tensor zeros_like(const Tensor& input, MaybeDType dtype, MaybeDevice device) {
  return full_like(input, 0, dtype, device);
}

Tensor ones_like(const Tensor& input, MaybeDType dtype, MaybeDevice device) {
  return full_like(input, 1, dtype, device);
}

Tensor full_like(const Tensor& input, Scalar value, MaybeDType dtype, MaybeDevice device) {
  return filled(empty_like(input, dtype, device), value);
}

Tensor iota(int64_t count, Device device) {
  Tensor out = empty({count}, DType::Int32, device);
  dispatch(Iota{out.view()});
  return out;
}

Tensor positions_along(const Tensor& like, int dim) {
  const Dims shape = Dims::filled(like.rank(), 1).with(dim, like.size(dim));
  return Tensor({iota(like.size(dim), like.device()).view().storage, 0, shape, contiguous_strides(shape)});
}

Tensor arange(Scalar start, std::optional<Scalar> end, Scalar step, MaybeDType dtype, Device device) {
  if (!end) return arange(0, start, step, dtype, device);
  if (dtype == DType::Int64) {
    for (Scalar* bound : {&start, &*end, &step}) *bound = bound->as<int64_t>();
  }
  const bool exact = !start.is_floating() && !end->is_floating() && !step.is_floating();
  const double span =
      exact ? static_cast<double>(end->as<int64_t>() - start.as<int64_t>()) : end->as<double>() - start.as<double>();
  const double steps = span / step.as<double>();
  check(std::isfinite(steps) && steps >= 0, kInvalidArgument, "steps of ", step, " do not lead from ", start, " to ",
        *end);

  const auto count = static_cast<int64_t>(std::min(std::ceil(steps), 0x1p53));
  Tensor out = empty({count}, dtype.value_or(exact ? DType::Int64 : default_float), device);
  const bool in_integers = !is_floating(out.dtype());
  const bool needs_64_bits =
      capabilities(device).integer_bits < 64 && out.dtype() == DType::Int64 && count > 0 &&
      std::abs(start.as<double>() + step.as<double>() * static_cast<double>(count - 1)) > INT32_MAX;
  check(!needs_64_bits, kLimitExceeded, "the '", device,
        "' device holds int64 in 32 bits, and this range does not fit");
  map(
      out.view(), in_integers ? DType::Int64 : widest_float(device), [&](Term i) { return start + i * step; },
      iota(count, device).view());
  return out;
}

Tensor linspace(double start, double end, int64_t steps, DType dtype, Device device) {
  Tensor out = empty({steps}, dtype, device);
  if (is_integer(dtype)) {
    start = std::trunc(start);
    end = std::trunc(end);
    // In float32 a whole value may fall just short, and be truncated. Integer arithmetic is exact while it fits.
    const int64_t gaps = std::max<int64_t>(steps - 1, 1);
    const double largest = (std::abs(start) + std::abs(end)) * static_cast<double>(gaps);
    if (!capabilities(device).has_float64 && largest <= INT32_MAX) {
      const auto exact = [&](Term i) { return quotient((gaps - i) * start + i * end, gaps); };
      map(out.view(), DType::Int32, exact, iota(steps, device).view());
      return out;
    }
  }
  const double step = steps > 1 ? (end - start) / static_cast<double>(steps - 1) : 0;
  // Each half counts from its own end, so that both ends are exact.
  const auto formula = [&](Term i) {
    return where(lt(i, std::max<int64_t>(steps / 2, 1)), start + i * step, end - ((steps - 1) - i) * step);
  };
  map(out.view(), widest_float(device), formula, iota(steps, device).view());
  return out;
}

Tensor logspace(double start, double end, int64_t steps, double base, DType dtype, Device device) {
  Tensor out = empty({steps}, dtype, device);
  if (is_integer(dtype)) {
    start = std::trunc(start);
    end = std::trunc(end);
  }
  const DType wide = widest_float(device);
  const auto formula = [&](Term exponent) {
    const Term value = pow(base, exponent);
    if (is_floating(dtype)) return value;
    // A whole power may be computed just short, and would then be truncated.
    return where(le(abs(value - round(value)), abs(value) * (wide == DType::Float64 ? 1e-15 : 1e-6)), round(value),
                 value);
  };
  map(out.view(), wide, formula, linspace(start, end, steps, wide, device).view());
  return out;
}

Tensor eye(int64_t rows, std::optional<int64_t> columns, DType dtype, Device device) {
  Tensor out = empty({rows, columns.value_or(rows)}, dtype, device);
  map(
      out.view(), DType::Int32, [](Term row, Term column) { return eq(row, column); }, positions_along(out, 0).view(),
      positions_along(out, 1).view());
  return out;
}

}  // namespace tw
