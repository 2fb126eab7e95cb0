#include "bindings/complex_codec.h"

namespace tw::bindings {

FieldTensor Codec<FieldTensor>::read(Message& message) {
  const auto handle = static_cast<int>(message.take());
  return {handles().data(handle).dense(), handles().is_complex(handle)};
}

void Codec<FieldTensor>::write(Message& message, const FieldTensor& tensor) {
  tensor ? message.put(Tag::Tensor, handles().add({tensor.data}, tensor.is_complex)) : message.put(Tag::Null);
}

bool Codec<FieldOperand>::accepts(const Message& message, size_t at) {
  return message.peek(at) == Tag::Complex || Codec<Operand>::accepts(message, at);
}

FieldOperand Codec<FieldOperand>::read(Message& message) {
  if (message.peek() == Tag::Tensor) return {Codec<FieldTensor>::read(message)};
  if (message.peek() == Tag::Complex) return {message.take_complex()};
  return {Codec<Operand>::read(message)};
}

std::string Codec<FieldType>::expected() { return Codec<DType>::expected() + ", 'complex64', 'complex128'"; }

FieldType Codec<FieldType>::read(Message& message) {
  const std::string name = message.take_string();
  if (name == "complex64") return {DType::Float32, true};
  if (name == "complex128") return {DType::Float64, true};
  const auto found = std::ranges::find(kDTypeNames, name);
  if (found == kDTypeNames.end()) throw Mismatch();
  return static_cast<DType>(found - kDTypeNames.begin());
}

void Codec<FieldType>::write(Message& message, FieldType type) { message.put_string(concat(type)); }

}  // namespace tw::bindings
