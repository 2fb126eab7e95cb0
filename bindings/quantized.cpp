// Quantised weights and integer products. js/quantized.ts and js/onnx/ops/integer-products.ts are the other ends.
#include "nn/quantized.h"

#include "bindings/registry.h"
#include "nn/integer_products.h"

namespace tw::bindings {

template <>
struct Codec<QuantizedWeight> : FieldsCodec<QuantizedWeight, Tensor, Tensor, Tensor, int64_t> {
  static std::string expected() { return "tensors of codes, scales and offsets, and a number of bits"; }
};

template <>
struct Codec<IntegerTensor> : FieldsCodec<IntegerTensor, Tensor, OptionalTensor, OptionalTensor> {
  static std::string expected() { return "tensors of values, a zero point and a scale"; }
};

void define_quantized_ops() {
  define("quantize", quantize);
  define("check_quantized", check_quantized);
  define("dequantize", dequantize);
  define("quantized_linear", quantized_linear);
  define("quantized_embedding", quantized_embedding);
  define("dynamic_quantize", dynamic_quantize);
  define("integer_matmul", integer_matmul);
  define("integer_convolution", integer_convolution);
}

}  // namespace tw::bindings
