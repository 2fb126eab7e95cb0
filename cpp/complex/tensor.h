// A complex tensor is an ordinary tensor of (real, imaginary) pairs, and a mark. So autograd and the back ends see only
// real tensors, and an op that takes a `Tensor` cannot be given a complex one by mistake. The gradient of the pairs is
// PyTorch's conjugate Wirtinger derivative.
//
// The ops of this folder work over either field, real or complex. Argument-dependent lookup finds them.
#pragma once

#include <complex>

#include "ops/operands.h"

namespace tw::any_field {

/// Any dtype, the two complex ones included.
struct FieldType {
  FieldType(DType part = DType::Float32, bool is_complex = false) : part(part), is_complex(is_complex) {}
  bool operator==(const FieldType&) const = default;

  DType part;  ///< The dtype itself if that is real, and otherwise that of the real and imaginary parts.
  bool is_complex;
};

void append(std::string& text, FieldType type);

/// The complex dtype that holds the values of a real one.
inline FieldType complex_type(DType dtype) { return {compute_type(is_floating(dtype) ? dtype : default_float), true}; }

/// A real or complex tensor, or a number that stands for one. It may be undefined.
struct FieldTensor {
  FieldTensor() = default;
  FieldTensor(Tensor real) : data(std::move(real)) {}
  FieldTensor(Tensor data, bool is_complex) : data(std::move(data)), is_complex(is_complex) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  FieldTensor(Number number) : data(Operand(number)) {}
  FieldTensor(std::complex<double> number);

  explicit operator bool() const { return static_cast<bool>(data); }
  Dims shape() const { return data.shape().first(rank()); }
  int rank() const { return data.rank() - (is_complex ? 1 : 0); }
  /// The size of a possibly negative dimension.
  int64_t size(int dim) const { return data.shape()[dim < 0 ? dim + rank() : dim]; }
  int64_t numel() const { return data.numel() / (is_complex ? 2 : 1); }
  FieldType type() const { return {data.dtype(), is_complex}; }
  Device device() const { return data.device(); }
  /// The number, if this is one.
  std::optional<std::complex<double>> as_number() const;

  /// The tensor itself if real. If complex, its pairs: [shape..., 2] of float32 or float64, with any strides.
  Tensor data;
  bool is_complex = false;
};

using FieldTensors = std::vector<FieldTensor>;
using MaybeFieldType = std::optional<FieldType>;

/// As a parameter of a binding, this also takes a real or complex number.
struct FieldOperand : FieldTensor {};

/// The complex tensor over these pairs, which it trusts.
inline FieldTensor from_pairs(Tensor pairs) { return {std::move(pairs), true}; }
/// real + i imag, for parts of one shape, dtype and device.
FieldTensor make_complex(const Tensor& real, const Tensor& imag);
/// The same, but a view if the parts already lie side by side.
FieldTensor from_parts(const Tensor& real, const Tensor& imag);

/// Views of the parts. A real tensor is its own real part, and its imaginary part is new zeros.
Tensor real(const FieldTensor& input);
Tensor imag(const FieldTensor& input);

/// A real op that is linear in its operand, such as any view, rearrangement or selection, applied to both parts.
/// A view stays a view.
FieldTensor partwise(const FieldTensor& input, const std::function<Tensor(const Tensor& part)>& op);

/// PyTorch's promotion.
FieldType promote(FieldType a, FieldType b);
FieldType result_type(std::span<const FieldTensor> operands);

/// `input` itself if nothing changes. A real type drops the imaginary part.
FieldTensor to(const FieldTensor& input, FieldType type, Device device);
inline FieldTensor to(const FieldTensor& input, FieldType type) { return to(input, type, input.device()); }

FieldTensor clone(const FieldTensor& input);
/// Row-major, with the parts interleaved.
FieldTensor contiguous(const FieldTensor& input);
FieldTensor detach(const FieldTensor& input);
FieldTensor copy_(const FieldTensor& self, const FieldTensor& source);
/// `copy_` for the result of an in-place op, which was computed from `self`.
FieldTensor update(const FieldTensor& self, const FieldTensor& value);
/// Puts a result in an op's `out`.
FieldTensor deliver_(const FieldTensor& out, const FieldTensor& result);

/// Which of some tensors are complex. Code that takes only real tensors is given their data, and its results get
/// their kinds back.
using Kinds = std::vector<bool>;
Kinds kinds_of(const FieldTensors& tensors);
Tensors data_of(const FieldTensors& tensors);
FieldTensors with_kinds(std::span<const Tensor> data, const Kinds& kinds);

void check_complex(const FieldTensor& tensor);
/// Requires the defined tensors to have one dtype and one device.
void check_alike(std::initializer_list<FieldTensor> tensors);

}  // namespace tw::any_field

namespace tw {

using any_field::FieldOperand;
using any_field::FieldTensor;
using any_field::FieldTensors;
using any_field::FieldType;
using any_field::MaybeFieldType;

}  // namespace tw
