#include "bindings/registry.h"
#include "nn/onnx_resize.h"

namespace tw::bindings {

void define_onnx_ops() { define("resize_dimension", resize_dimension); }

}  // namespace tw::bindings
