#include "bindings/registry.h"

namespace tw::bindings {

void define_onnx_ops() {}

}  // namespace tw::bindings
