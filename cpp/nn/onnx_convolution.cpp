#include "nn/onnx_convolution.h"

namespace tw {
namespace {

/// Tells the back end that the weight of each convolution is fixed.
class FixedWeights final : public Interceptor {
  void intercept(const Command& command) override {
    Command marked = command;
    if (auto* convolution = std::get_if<Convolution>(&marked)) convolution->weight_is_fixed = true;
    pass_on(marked);
  }
};

}  // namespace

Tensor fixed_conv1d(const Tensor& input, const Tensor& weight, const OptionalTensor& bias, const Dims& stride,
                    const PaddingArgument& padding, const Dims& dilation, int64_t groups) {
  FixedWeights fixed;
  return convolution(1, input, weight, bias, stride, padding, dilation, groups);
}

}  // namespace tw
