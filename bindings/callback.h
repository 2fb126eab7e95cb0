// Calls from C++ to a JavaScript function of tensors. js/runtime/callbacks.ts is the other end.
#pragma once

#include <emscripten/val.h>

#include "complex/tensor.h"

namespace tw::bindings {

/// The function that JavaScript last handed over. A message cannot hold one.
emscripten::val take_callback();

/// The same, as a function of tensors, any of which may be undefined. It throws if the JavaScript function does.
std::function<FieldTensors(const FieldTensors&)> take_tensor_function();

}  // namespace tw::bindings
