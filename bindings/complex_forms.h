// A function may have a second, complex form, which a call gets if any argument is a complex tensor, number or dtype.
// Real calls then pay nothing for complex numbers, and a function with no such form refuses them as it decodes.
#pragma once

#include "bindings/complex_codec.h"
#include "bindings/registry.h"

namespace tw::bindings {

/// The name under which a function's complex form is registered.
inline std::string complex_form_of(std::string_view name) { return concat("complex ", name); }

/// Like `define`, for the complex form of `name`.
template <class Function>
void define_complex(std::string_view name, Function function) {
  define(complex_form_of(name).c_str(), function);
}

/// Gives these functions, which are already defined, complex forms that run them on the (real, imaginary) pairs. Any
/// tensor that they return is real.
void define_on_pairs(std::initializer_list<const char*> names);

/// Gives these functions, which are already defined, complex forms that run them once on the real parts and once on the
/// imaginary parts, and join the results. They must be linear in the arguments at the positions `linear_in`.
void define_partwise(std::initializer_list<int> linear_in, std::initializer_list<const char*> names);

void define_complex_ops();

}  // namespace tw::bindings
