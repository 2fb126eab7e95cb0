#include "bindings/registry.h"
#include "nn/onnx_resize.h"

namespace tw::bindings {

void define_onnx_ops() { define("onnx_resize", onnx_resize); }

}  // namespace tw::bindings
