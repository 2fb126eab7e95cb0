#pragma once

#include <tuple>

#include "bindings/codec.h"
#include "ops/pointwise.h"

namespace tw::bindings {

/// Which argument was not of its parameter's type.
struct BadArgument {
  int index;
  std::string expected;
};

/// One call from JavaScript: it reads the arguments in turn, and then leaves the result in the same message.
class Call {
 public:
  /// An op that writes in place returns its first argument, which JavaScript already holds, so it replies with null.
  Call(Message& message, bool in_place, const Tensor* out = nullptr)
      : message_(message), in_place_(in_place), out_(out) {}

  template <class T>
  [[gnu::noinline]] T next() {
    if constexpr (std::is_same_v<T, Into>) {
      return Into{in_place_, out_};
    } else {
      try {
        ++index_;
        return read<T>(message_);
      } catch (const Mismatch&) {
        throw BadArgument{index_, Codec<T>::expected()};
      }
    }
  }

  template <class Result>
  [[gnu::noinline]] void reply(const Result& result) {
    message_.rewind();
    in_place_ ? message_.put(Tag::Null) : write(message_, result);
  }

  Message& message() const { return message_; }

 private:
  Message& message_;
  bool in_place_;
  const Tensor* out_;
  int index_ = -1;
};

/// Runs a call of the function that `callable` points to. A plain pointer and not a std::function, whose code for each
/// of some two hundred signatures would be a tenth of the binary.
using Invoker = void (*)(const void* callable, Call& call);

struct Function {
  std::string name;
  Invoker invoker;
  const void* callable;

  void invoke(Call& call) const { invoker(callable, call); }
};

/// The function that was exposed under this name.
const Function& defined(std::string_view name);

/// `callable` must live for ever. With `has_in_place_form`, the function is also exposed as `name_`.
void add_function(std::string_view name, Invoker invoker, const void* callable, bool has_in_place_form);

template <class Parameter>
using Stored = std::conditional_t<std::is_same_v<Parameter, std::string_view>, std::string, std::decay_t<Parameter>>;

template <class Callable, class Result, class... Parameters>
void invoke_typed(const void* callable, Call& call) {
  const Callable& function = *static_cast<const Callable*>(callable);
  const std::tuple<Stored<Parameters>...> values{call.next<Stored<Parameters>>()...};
  if constexpr (std::is_void_v<Result>) {
    std::apply(function, values);
    call.reply(std::monostate());
  } else {
    call.reply(std::apply(function, values));
  }
}

template <class Result, class... Parameters, class Callable>
void add_typed(std::string_view name, Callable callable) {
  add_function(name, invoke_typed<Callable, Result, Parameters...>, static_cast<const void*>(new Callable(callable)),
               (std::is_same_v<Parameters, Into> || ...));
}

/// Exposes a function under `name`, and if it takes an `Into`, its in-place form under `name_`.
template <class Result, class... Parameters>
void define(const char* name, Result (*function)(Parameters...)) {
  add_typed<Result, Parameters...>(name, function);
}

template <class Lambda, class Result, class... Parameters>
void define_closure(const char* name, Lambda lambda, Result (Lambda::* /*signature*/)(Parameters...) const) {
  add_typed<Result, Parameters...>(name, lambda);
}

template <class Lambda>
  requires std::is_class_v<Lambda>
void define(const char* name, Lambda lambda) {
  // As plain functions, lambdas of one signature share the code that decodes their arguments.
  if constexpr (std::is_empty_v<Lambda>) {
    define(name, +lambda);
  } else {
    define_closure(name, lambda, &Lambda::operator());
  }
}

/// Exposes a function of a number of spatial dimensions as `name1d`, `name2d` and `name3d`.
template <class Result, class... Parameters>
void define_spatial(const char* name, Result (*function)(int, Parameters...)) {
  for (int spatial = 1; spatial <= 3; ++spatial) {
    add_typed<Result, Parameters...>(concat(name, spatial, "d"),
                                     [=](const auto&... arguments) { return function(spatial, arguments...); });
  }
}

void define_autograd_tools();
void define_callbacks();
void define_custom_functions();
void define_fourier_ops();
void define_linalg_ops();
void define_onnx_ops();
void define_ops();
void define_probability();
void define_programs();
void define_quantized_ops();
void define_runtime();
void define_sparse_ops();
void define_tensor_making();
void define_training_ops();

}  // namespace tw::bindings
