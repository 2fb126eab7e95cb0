// Quantised weights. js/quantized.ts is the other end.
#include "nn/quantized.h"

#include "bindings/registry.h"

namespace tw::bindings {

template <>
struct Codec<QuantizedWeight> : FieldsCodec<QuantizedWeight, Tensor, Tensor, Tensor, int64_t> {
  static std::string expected() { return "tensors of codes, scales and offsets, and a number of bits"; }
};

void define_quantized_ops() {
  define("quantize", quantize);
  define("check_quantized", check_quantized);
  define("dequantize", dequantize);
  define("quantized_linear", quantized_linear);
  define("quantized_embedding", quantized_embedding);
}

}  // namespace tw::bindings
