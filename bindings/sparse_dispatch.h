// How sparse tensors cross the binding, and how an op's name comes to stand for its sparse form as well.
#pragma once

#include "bindings/registry.h"

namespace tw::bindings {

template <>
struct Codec<Layout> : NamedCodec<Layout, kLayoutNames> {};

template <>
struct Codec<AnyTensor> : Accepts<Tag::Tensor> {
  static std::string expected() { return "a tensor"; }
  static AnyTensor read(Message& message) { return handles().any(static_cast<int>(message.take())); }
  static void write(Message& message, const AnyTensor& tensor) {
    tensor.values ? message.put(Tag::Tensor, handles().add(tensor)) : message.put(Tag::Null);
  }
};

template <>
struct Codec<Sparse> : Codec<AnyTensor> {
  static std::string expected() { return "a sparse tensor"; }
  static Sparse read(Message& message) {
    Sparse tensor{Codec<AnyTensor>::read(message)};
    if (tensor.is_sparse()) return tensor;
    fail(kInvalidLayout, "expected a sparse tensor, but got a dense one of shape ", tensor.shape(),
         "; convert it with toSparse()");
  }
};

template <>
struct Codec<AnyOperand> : Codec<Operand> {
  static AnyOperand read(Message& message) {
    return {message.peek() == Tag::Tensor ? Codec<AnyTensor>::read(message) : AnyTensor{Codec<Operand>::read(message)}};
  }
};

/// Makes the latest definition of `name` serve only calls with a sparse tensor among their first `count` arguments,
/// and `dense` serve the others.
void share_name(const std::string& name, int count, Invoker dense);

/// Gives the op `name`, and its in-place form, a form for when one of its first `count` arguments is sparse.
template <class Result, class... Parameters>
void overload(const std::string& name, int count, Result (*function)(Parameters...)) {
  constexpr bool kHasInPlace = (std::is_same_v<Parameters, Into> || ...);
  Invoker dense = *find_invoker(name);
  Invoker dense_in_place = kHasInPlace ? *find_invoker(name + "_") : nullptr;
  define(name, function);
  share_name(name, count, std::move(dense));
  if (kHasInPlace) share_name(name + "_", count, std::move(dense_in_place));
}

/// Lets the op `name` take a sparse first argument, by running on its values. A tensor result gets the same pattern.
void extend_to_values(const std::string& name);

/// The same for an elementwise op and its in-place form, wherever the other arguments make it turn zero into zero.
void extend_if_zero_stays(const std::string& name);

}  // namespace tw::bindings
