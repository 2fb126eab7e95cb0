#include "complex/creation.h"

#include <numbers>

#include "complex/arithmetic.h"
#include "complex/functions.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/pointwise.h"
#include "ops/random.h"
#include "ops/stacking.h"
#include "ops/transfer.h"

namespace tw::any_field {
namespace {

FieldTensor make_data(Tensor (*make)(const Dims&, DType, Device), const Dims& shape, FieldType type, Device device) {
  checked_numel(shape);
  check(type != complex_type(DType::Float64) || capabilities(device).has_float64, kInvalidDType, "the '", device,
        "' device has no complex128; use complex64");
  return {make(type.is_complex ? shape + Dims{2} : shape, type.part, device), type.is_complex};
}

void check_parts(const Tensor& first, const Tensor& second) {
  tw::check_alike({first, second});
  check(first.dtype() == complex_type(first.dtype()).part, kInvalidDType, "expected float32 or float64, but got ",
        first.dtype());
}

}  // namespace

FieldTensor empty(const Dims& shape, FieldType type, Device device) {
  return make_data(tw::empty, shape, type, device);
}

FieldTensor zeros(const Dims& shape, FieldType type, Device device) {
  return make_data(tw::zeros, shape, type, device);
}

FieldTensor ones(const Dims& shape, FieldType type, Device device) { return full(shape, 1, type, device); }

FieldTensor full(const Dims& shape, const FieldTensor& value, FieldType type, Device device) {
  return fill_(empty(shape, type, device), value);
}

FieldTensor fill_(const FieldTensor& self, const FieldTensor& value) {
  check(value.rank() == 0, kShapeMismatch, "value must be 0-d, but has shape ", value.shape());
  check(self.is_complex || !value.is_complex, kInvalidDType, "a complex value does not fit in ", self.type());
  return copy_(self, value);
}

FieldTensor eye(int64_t rows, std::optional<int64_t> columns, FieldType type, Device device) {
  return to(tw::eye(rows, columns, type.part, device), type);
}

FieldTensor linspace(const FieldTensor& start, const FieldTensor& end, int64_t steps, FieldType type, Device device) {
  check(start.rank() == 0 && end.rank() == 0, kShapeMismatch, "start and end must be numbers or 0-d tensors");
  check(is_floating(type.part), kInvalidDType, "complex values do not fit in ", type);
  const auto spaced = [&](Tensor (*part)(const FieldTensor&)) {
    return tw::linspace(read_double(part(start)), read_double(part(end)), steps, type.part, device);
  };
  return make_complex(spaced(real), spaced(imag));
}

FieldTensor logspace(const FieldTensor& start, const FieldTensor& end, int64_t steps, double base, FieldType type,
                     Device device) {
  check(is_floating(type.part), kInvalidDType, "complex values do not fit in ", type);
  return to(pow(base, linspace(start, end, steps, widest_float(device), device)), complex_type(type.part));
}

FieldTensor rand(const Dims& shape, FieldType type, Device device) { return make_data(tw::rand, shape, type, device); }

FieldTensor randn(const Dims& shape, FieldType type, Device device) {
  const FieldTensor sample = make_data(tw::randn, shape, type, device);
  return type.is_complex ? sample / std::numbers::sqrt2 : sample;
}

FieldTensor normal_(const FieldTensor& self, double mean, double std) {
  normal_(self.data, mean, self.is_complex ? std / std::numbers::sqrt2 : std);
  return self;
}

FieldTensor cartesian(const Tensor& real, const Tensor& imag) {
  check_parts(real, imag);
  const Device device = common_device({real, imag});
  const Tensors parts = broadcast_tensors({to(real, real.dtype(), device), to(imag, imag.dtype(), device)});
  return make_complex(parts[0], parts[1]);
}

FieldTensor polar(const Tensor& magnitude, const Tensor& angle) {
  check_parts(magnitude, angle);
  const auto part = [&](Op wave) {
    return pointwise("polar", Typing::Any, [&](Term r, Term t) { return r * Term::apply(wave, t); }, magnitude, angle);
  };
  return make_complex(part(Op::cos), part(Op::sin));
}

}  // namespace tw::any_field
