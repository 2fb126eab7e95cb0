#include "complex/tensor.h"

#include "complex/arithmetic.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/views.h"

namespace tw::any_field {
namespace {

/// `select` along the pairs, without its checks.
Tensor part_of(const FieldTensor& input, int index) {
  const View& pairs = input.data.view();
  if (input.data.is_number()) return Operand(pairs.data<double>()[index]);
  const auto gradient = [index](const Tensor& g) {
    const Tensor nothing = expand(zeros({}, g.dtype(), g.device()), g.shape());
    return (index == 0 ? make_complex(g, nothing) : make_complex(nothing, g)).data;
  };
  return make_view(index == 0 ? "real" : "imag", input.data, pairs.select(input.rank(), index), gradient);
}

FieldTensor record_parts(View pairs, const Tensor& real, const Tensor& imag) {
  return from_pairs(History("complex")
                        .input(real, [](const Tensor& g) { return part_of(from_pairs(g), 0); })
                        .input(imag, [](const Tensor& g) { return part_of(from_pairs(g), 1); })
                        .output(Tensor(std::move(pairs))));
}

/// The type of the operands with more say, unless the others are of a higher category.
FieldType combine(FieldType stronger, FieldType weaker) {
  if (stronger.is_complex) return stronger;
  if (weaker.is_complex) return is_floating(stronger.part) ? complex_type(stronger.part) : weaker;
  return category(stronger.part) >= category(weaker.part) ? stronger : weaker;
}

/// Whether the last dimension and the pairs form one run of storage. If not, copying the pairs would go two elements at
/// a time, and it is quicker to copy each part.
bool has_rows(const FieldTensor& z) {
  const View& pairs = z.data.view();
  return pairs.is_contiguous() || (z.rank() > 0 && pairs.strides.back() == 1 && pairs.strides[z.rank() - 1] == 2);
}

void check_fits(const FieldTensor& self, const FieldTensor& value) {
  check(self.is_complex || !value.is_complex, kInvalidDType, "a ", value.type(),
        " result cannot be written in place to a tensor of ", self.type());
  check_holds(real(detach(self)), {value.shape(), value.data.dtype(), value.device()});
}

}  // namespace

void append(std::string& text, FieldType type) {
  if (!type.is_complex) return append(text, type.part);
  text += type.part == DType::Float64 ? "complex128" : "complex64";
}

FieldTensor::FieldTensor(std::complex<double> number)
    : data(Tensor::number(View::empty({2}, DType::Float64, Device::Cpu))), is_complex(true) {
  std::ranges::copy(std::array{number.real(), number.imag()}, data.view().data<double>());
}

std::optional<std::complex<double>> FieldTensor::as_number() const {
  if (!data.is_number()) return std::nullopt;
  if (!is_complex) return host_scalar(data.view()).as<double>();
  const double* parts = data.view().data<double>();
  return std::complex(parts[0], parts[1]);
}

FieldTensor make_complex(const Tensor& real, const Tensor& imag) {
  const View pairs = View::empty(real.shape() + Dims{2}, complex_type(real.dtype()).part, real.device());
  copy(real.view(), pairs.select(real.rank(), 0));
  copy(imag.view(), pairs.select(real.rank(), 1));
  return record_parts(pairs, real, imag);
}

FieldTensor from_parts(const Tensor& real, const Tensor& imag) {
  View pairs = real.view();
  const View& second = imag.view();
  const bool are_twins = second.storage == pairs.storage && second.strides == pairs.strides &&
                         second.offset == pairs.offset + 1 && real.base().is(imag.base());
  if (!are_twins || real.dtype() != complex_type(real.dtype()).part) return make_complex(real, imag);
  pairs.shape.push_back(2);
  pairs.strides.push_back(1);
  FieldTensor out = record_parts(pairs, real, imag);
  if (GradMode::enabled && real.base()) out.data.set_base(real);
  return out;
}

Tensor real(const FieldTensor& input) { return input.is_complex ? part_of(input, 0) : input.data; }

Tensor imag(const FieldTensor& input) {
  if (input.is_complex) return part_of(input, 1);
  return input.data.is_number() ? Operand(0) : zeros_like(input.data);
}

FieldTensor partwise(const FieldTensor& input, const std::function<Tensor(const Tensor& part)>& op) {
  if (!input.is_complex) return op(input.data);
  const Tensor first = op(real(input));
  return from_parts(first, op(imag(input)));
}

FieldType promote(FieldType a, FieldType b) {
  const DType part = promote(a.part, b.part);
  return a.is_complex || b.is_complex ? complex_type(part) : part;
}

FieldType result_type(std::span<const FieldTensor> operands) {
  std::array<FieldType, 3> by_priority{DType::Bool, DType::Bool, DType::Bool};
  for (const FieldTensor& operand : operands) {
    FieldType type = operand.type();
    if (operand.data.is_number() && is_floating(type.part)) type.part = default_float;
    FieldType& joined = by_priority[operand.rank() > 0 ? 0 : operand.data.is_number() ? 2 : 1];
    joined = promote(joined, type);
  }
  return combine(by_priority[0], combine(by_priority[1], by_priority[2]));
}

FieldTensor to(const FieldTensor& input, FieldType type, Device device) {
  if (input.is_complex == type.is_complex) {
    const Tensor& data = input.data;
    return {to(data.is_number() ? detach(data) : data, type.part, device), type.is_complex};
  }
  if (type.is_complex) {
    const Tensor part = to(input.data, type.part, device);
    return make_complex(part, expand(tw::zeros({}, type.part, device), part.shape()));
  }
  return to(type.part == DType::Bool ? ne(input, 0) : clone(real(input)), type.part, device);
}

FieldTensor clone(const FieldTensor& input) { return {clone(input.data), input.is_complex}; }

FieldTensor contiguous(const FieldTensor& input) {
  if (input.is_complex && !has_rows(input)) return make_complex(real(input), imag(input));
  return {tw::contiguous(input.data), input.is_complex};
}

FieldTensor detach(const FieldTensor& input) { return {detach(input.data), input.is_complex}; }

FieldTensor copy_(const FieldTensor& self, const FieldTensor& source) {
  check(is_broadcastable(source.shape(), self.shape()), kShapeMismatch, "a source of shape ", source.shape(),
        " does not broadcast to ", self.shape());
  if (!self.is_complex) {
    copy_(self.data, source.is_complex ? to(source, self.type()).data : source.data);
  } else if (source.is_complex && source.rank() > 0 && has_rows(source) && has_rows(self)) {
    copy_(self.data, source.data);
  } else {
    copy_(real(self), real(source));
    copy_(imag(self), source.is_complex ? imag(source) : Operand(0));
  }
  return self;
}

FieldTensor update(const FieldTensor& self, const FieldTensor& value) {
  check_fits(self, value);
  update(self.data, to(value, self.type()).data);
  return self;
}

FieldTensor deliver_(const FieldTensor& out, const FieldTensor& result) {
  if (out.numel() > 0 || !out.is_complex) check_fits(out, result);
  deliver_(out.data, to(result, out.type()).data);
  return out;
}

Kinds kinds_of(const FieldTensors& tensors) {
  Kinds kinds;
  for (const FieldTensor& tensor : tensors) kinds.push_back(tensor.is_complex);
  return kinds;
}

Tensors data_of(const FieldTensors& tensors) {
  Tensors data;
  data.reserve(tensors.size());
  for (const FieldTensor& tensor : tensors) data.push_back(tensor.data);
  return data;
}

FieldTensors with_kinds(std::span<const Tensor> data, const Kinds& kinds) {
  FieldTensors tensors;
  tensors.reserve(data.size());
  for (size_t i = 0; i < data.size(); ++i) tensors.emplace_back(data[i], kinds[i]);
  return tensors;
}

void check_complex(const FieldTensor& tensor) {
  check(tensor.is_complex, kInvalidDType, "expected a complex tensor, but got ", tensor.type());
}

void check_alike(std::initializer_list<FieldTensor> tensors) {
  const FieldTensor& first = *tensors.begin();
  for (const FieldTensor& tensor : tensors) {
    if (!tensor) continue;
    check(tensor.type() == first.type(), kInvalidDType, "expected tensors of one dtype, but got ", first.type(),
          " and ", tensor.type(), "; convert one with to()");
  }
  Tensors parts;
  for (const FieldTensor& tensor : tensors) parts.push_back(tensor ? real(detach(tensor)) : Tensor());
  common_device(parts);
}

}  // namespace tw::any_field
