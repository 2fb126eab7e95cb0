#pragma once

#include <functional>
#include <tuple>

#include "bindings/codec.h"
#include "ops/pointwise.h"

namespace tw::bindings {

/// Reads its arguments from the message, and leaves its result there.
using Invoker = std::function<void(Message&)>;

void add_function(std::string name, Invoker invoker);
/// Which argument was not of its parameter's type.
struct BadArgument {
  int index;
  std::string expected;
};

/// Reads arguments in turn, counting them for the sake of errors.
class Arguments {
 public:
  explicit Arguments(Message& message, Into into = Into::New) : message_(message), into_(into) {}

  template <class T>
  [[gnu::noinline]] T next() {
    if constexpr (std::is_same_v<T, Into>) {
      return into_;
    } else {
      try {
        ++index_;
        return read<T>(message_);
      } catch (const Mismatch&) {
        throw BadArgument{index_, Codec<T>::expected()};
      }
    }
  }

 private:
  Message& message_;
  Into into_;
  int index_ = -1;
};

template <class Parameter>
using Stored = std::conditional_t<std::is_same_v<Parameter, std::string_view>, std::string, std::decay_t<Parameter>>;

/// An op whose name ends in an underscore returns its first argument, which JavaScript already holds.
template <class Result>
void reply(Message& message, bool in_place, const Result& result) {
  message.rewind();
  in_place ? message.put(Tag::Null) : write(message, result);
}

template <class Result, class... Parameters, class Function>
void add_typed(const std::string& name, Function function) {
  const auto invoker = [&](Into into) {
    return [function, into, in_place = into != Into::New || name.ends_with('_')](Message& message) {
      [[maybe_unused]] Arguments arguments(message, into);
      const std::tuple<Stored<Parameters>...> values{arguments.next<Stored<Parameters>>()...};
      if constexpr (std::is_void_v<Result>) {
        std::apply(function, values);
        reply(message, false, std::monostate());
      } else {
        reply(message, in_place, std::apply(function, values));
      }
    };
  };
  add_function(name, invoker(Into::New));
  if constexpr ((std::is_same_v<Parameters, Into> || ...)) add_function(name + "_", invoker(Into::FirstOperand));
}

/// Exposes a function under `name`, and if it takes an `Into`, its in-place form under `name_`.
template <class Result, class... Parameters>
void define(const std::string& name, Result (*function)(Parameters...)) {
  add_typed<Result, Parameters...>(name, function);
}

template <class Lambda, class Result, class... Parameters>
void define_closure(const std::string& name, Lambda lambda, Result (Lambda::* /*signature*/)(Parameters...) const) {
  add_typed<Result, Parameters...>(name, lambda);
}

template <class Lambda>
  requires std::is_class_v<Lambda>
void define(const std::string& name, Lambda lambda) {
  // As plain functions, lambdas of one signature share the code that decodes their arguments.
  if constexpr (std::is_empty_v<Lambda>) {
    define(name, +lambda);
  } else {
    define_closure(name, lambda, &Lambda::operator());
  }
}

/// Exposes a function of a number of spatial dimensions as `name1d`, `name2d` and `name3d`.
template <class Result, class... Parameters>
void define_spatial(const std::string& name, Result (*function)(int, Parameters...)) {
  for (int spatial = 1; spatial <= 3; ++spatial) {
    add_typed<Result, Parameters...>(concat(name, spatial, "d"),
                                     [=](const auto&... arguments) { return function(spatial, arguments...); });
  }
}

void define_custom_functions();
void define_onnx_ops();
void define_ops();
void define_programs();
void define_runtime();
void define_sparse_ops();
void define_training_ops();

}  // namespace tw::bindings
