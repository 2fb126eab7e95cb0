// How tensors, numbers and dtypes that may be complex are read from, and written to, a message.
#pragma once

#include "bindings/codec.h"
#include "complex/tensor.h"

namespace tw::bindings {

template <>
struct Codec<FieldTensor> : Accepts<Tag::Tensor> {
  static std::string expected() { return "a tensor"; }
  static FieldTensor read(Message& message);
  /// An undefined tensor is null.
  static void write(Message& message, const FieldTensor& tensor);
};

template <>
struct Codec<FieldOperand> {
  static std::string expected() { return Codec<Operand>::expected(); }
  static bool accepts(const Message& message, size_t at);
  static FieldOperand read(Message& message);
};

template <>
struct Codec<FieldType> : Accepts<Tag::String> {
  static std::string expected();
  static FieldType read(Message& message);
  static void write(Message& message, FieldType type);
};

}  // namespace tw::bindings
