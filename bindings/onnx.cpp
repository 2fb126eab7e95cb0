#include "bindings/registry.h"
#include "nn/onnx_convolution.h"
#include "nn/onnx_ml.h"
#include "nn/onnx_resize.h"
#include "nn/rotary.h"

namespace tw::bindings {

template <>
struct Codec<Forest> : FieldsCodec<Forest, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor> {
  static std::string expected() { return "the tables of a forest"; }
};

void define_onnx_ops() {
  define("onnx_resize", onnx_resize);
  define("fixed_conv1d", fixed_conv1d);
  define("rotary_embedding", rotary_embedding);
  define("forest_scores", forest_scores);
  define("couple_pairwise", couple_pairwise);
}

}  // namespace tw::bindings
