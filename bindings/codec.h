// How each C++ parameter and result type is read from, and written to, a message.
#pragma once

#include <bit>
#include <optional>
#include <variant>

#include "bindings/message.h"
#include "ops/operands.h"
#include "ops/transfer.h"

namespace tw::bindings {

/// A codec has `expected`, for error messages; `accepts`, which looks at the next value; `read`; and `write`.
template <class T>
struct Codec;

/// Thrown when a value is not of its parameter's type. JavaScript adds the parameter's name and the value.
struct Mismatch {};

template <class T>
T read(Message& message) {
  if constexpr (std::is_same_v<T, int64_t> || std::is_same_v<T, double>) {
    // As in Python, a 0-d tensor can stand for its value.
    if (message.peek() == Tag::Tensor) {
      const Tensor& tensor = handles()[static_cast<int>(message.take())].dense();
      if (tensor.rank() > 0 || (std::is_integral_v<T> && is_floating(tensor.dtype()))) throw Mismatch();
      if constexpr (std::is_integral_v<T>) return read_integer(tensor);
      return read_double(tensor);
    }
  }
  if (!Codec<T>::accepts(message, 0)) throw Mismatch();
  return Codec<T>::read(message);
}

template <class T>
void write(Message& message, const T& value) {
  Codec<T>::write(message, value);
}

template <Tag... kTags>
struct Accepts {
  static bool accepts(const Message& message, size_t at) { return ((message.peek(at) == kTags) || ...); }
};

template <>
struct Codec<std::monostate> : Accepts<Tag::Null> {
  static std::string expected() { return "null"; }
  static std::monostate read(Message& message) { return message.take(), std::monostate(); }
  static void write(Message& message, std::monostate /*null*/) { message.put(Tag::Null); }
};

template <>
struct Codec<bool> : Accepts<Tag::Bool> {
  static std::string expected() { return "a boolean"; }
  static bool read(Message& message) { return message.take() != 0; }
  static void write(Message& message, bool value) { message.put(Tag::Bool, value ? 1 : 0); }
};

template <>
struct Codec<int64_t> : Accepts<Tag::Integer, Tag::BigInt> {
  static std::string expected() { return "an integer"; }
  static int64_t read(Message& message) {
    const bool is_big = message.peek() == Tag::BigInt;
    return is_big ? std::bit_cast<int64_t>(message.take()) : static_cast<int64_t>(message.take());
  }
  static void write(Message& message, int64_t value) { message.put(Tag::Integer, static_cast<double>(value)); }
};

template <>
struct Codec<double> : Accepts<Tag::Integer, Tag::Float> {
  static std::string expected() { return "a number"; }
  static double read(Message& message) { return message.take(); }
  static void write(Message& message, double value) { message.put(Tag::Float, value); }
};

template <>
struct Codec<Scalar> : Accepts<Tag::Bool, Tag::Integer, Tag::Float, Tag::BigInt> {
  static std::string expected() { return "a number"; }
  static Scalar read(Message& message) {
    if (message.peek() == Tag::Bool) return Codec<bool>::read(message);
    return message.peek() == Tag::Float ? Scalar(message.take()) : Scalar(Codec<int64_t>::read(message));
  }
};

template <>
struct Codec<std::string> : Accepts<Tag::String> {
  static std::string expected() { return "a string"; }
  static std::string read(Message& message) { return message.take_string(); }
  static void write(Message& message, std::string_view text) { message.put_string(text); }
};

template <class Enum, const auto& kNames>
struct NamedCodec : Accepts<Tag::String> {
  static std::string expected() {
    std::string list = "one of";
    for (const std::string_view name : kNames) list += concat(name == kNames[0] ? " '" : ", '", name, "'");
    return list;
  }
  static Enum read(Message& message) {
    const auto found = std::ranges::find(kNames, message.take_string());
    if (found == kNames.end()) throw Mismatch();
    return static_cast<Enum>(found - kNames.begin());
  }
  static void write(Message& message, Enum value) { message.put_string(kNames[static_cast<int>(value)]); }
};

template <>
struct Codec<DType> : NamedCodec<DType, kDTypeNames> {};
template <>
struct Codec<Device> : NamedCodec<Device, kDeviceNames> {};

template <>
struct Codec<Tensor> : Accepts<Tag::Tensor> {
  static std::string expected() { return "a tensor"; }
  static Tensor read(Message& message) { return handles()[static_cast<int>(message.take())].dense(); }
  static void write(Message& message, const Tensor& tensor) { message.put(Tag::Tensor, handles().add(tensor)); }
};

template <>
struct Codec<OptionalTensor> : Accepts<Tag::Tensor, Tag::Null> {
  static std::string expected() { return "a tensor or null"; }
  static OptionalTensor read(Message& message) {
    return message.peek() == Tag::Tensor ? Codec<Tensor>::read(message) : (message.take(), Tensor());
  }
  static void write(Message& message, const Tensor& tensor) {
    tensor ? Codec<Tensor>::write(message, tensor) : message.put(Tag::Null);
  }
};

template <>
struct Codec<Operand> : Accepts<Tag::Tensor, Tag::Bool, Tag::Integer, Tag::Float, Tag::BigInt> {
  static std::string expected() { return "a tensor or a number"; }
  static Operand read(Message& message) {
    return message.peek() == Tag::Tensor ? Operand(Codec<Tensor>::read(message))
                                         : Operand(Codec<Scalar>::read(message));
  }
};

template <>
struct Codec<Layout> : NamedCodec<Layout, kLayoutNames> {};

template <>
struct Codec<AnyTensor> : Accepts<Tag::Tensor> {
  static std::string expected() { return "a tensor"; }
  static AnyTensor read(Message& message) { return handles()[static_cast<int>(message.take())]; }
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

template <class T>
struct Codec<std::optional<T>> {
  static std::string expected() { return Codec<T>::expected() + ", or null"; }
  static bool accepts(const Message& message, size_t at) {
    return message.peek(at) == Tag::Null || Codec<T>::accepts(message, at);
  }
  static std::optional<T> read(Message& message) {
    if (message.peek() != Tag::Null) return Codec<T>::read(message);
    return message.take(), std::nullopt;
  }
};

/// A lone item stands for a list of one.
template <class List, class Item>
struct ListCodec {
  static std::string expected() { return Codec<Item>::expected() + ", or an array of such"; }
  static bool accepts(const Message& message, size_t at) {
    if (message.peek(at) != Tag::List) return Codec<Item>::accepts(message, at);
    return message.peek_payload(at) == 0 || Codec<Item>::accepts(message, at + 2);
  }
  static List read(Message& message) {
    List list;
    for (auto left = message.peek() == Tag::List ? static_cast<int>(message.take()) : 1; left > 0; --left) {
      list.push_back(bindings::read<Item>(message));
    }
    return list;
  }
  static void write(Message& message, const List& list) {
    message.put(Tag::List, static_cast<double>(list.size()));
    for (const auto& item : list) Codec<Item>::write(message, item);
  }
};

template <>
struct Codec<Dims> : ListCodec<Dims, int64_t> {};
template <class T>
struct Codec<std::vector<T>> : ListCodec<std::vector<T>, T> {};

/// A struct arrives as an array of its fields.
template <class Struct, class... Fields>
struct FieldsCodec : Accepts<Tag::List> {
  static Struct read(Message& message) {
    message.take();
    return {bindings::read<Fields>(message)...};
  }
};

/// The first alternative that accepts the value.
template <class... Ts>
struct Codec<std::variant<Ts...>> {
  using Variant = std::variant<Ts...>;
  static std::string expected() { return (concat("; or ", Codec<Ts>::expected()) + ...).substr(5); }
  static bool accepts(const Message& message, size_t at) { return (Codec<Ts>::accepts(message, at) || ...); }
  static Variant read(Message& message) {
    Variant value;
    (void)((Codec<Ts>::accepts(message, 0) && (value.template emplace<Ts>(Codec<Ts>::read(message)), true)) || ...);
    return value;
  }
  static void write(Message& message, const Variant& value) {
    std::visit([&](const auto& held) { bindings::write(message, held); }, value);
  }
};

}  // namespace tw::bindings
