// What modules, optimisers and weight files need beyond the ops.
#include "bindings/registry.h"
#include "nn/gguf_blocks.h"
#include "nn/initializers.h"
#include "nn/multi_head.h"
#include "nn/optimizers.h"
#include "nn/recurrent.h"
#include "ops/encoding.h"
#include "ops/random.h"
#include "sparse/backward.h"

namespace tw::bindings {

/// Tensors to train. A sparse one stands for its stored values, which are what has the gradient.
struct Trainable : Tensors {};

template <>
struct Codec<Trainable> : Codec<std::vector<AnyTensor>> {
  static Trainable read(Message& message) { return {sparse::values_of(ListCodec::read(message))}; }
};

template <>
struct Codec<ParameterGroup>
    : FieldsCodec<ParameterGroup, Trainable, std::vector<std::vector<OptionalTensor>>, Tensor> {
  static std::string expected() { return "tensors"; }
};

template <>
struct Codec<AttentionLayer> : FieldsCodec<AttentionLayer, Tensors, OptionalTensor, OptionalTensor, OptionalTensor,
                                           int64_t, bool, bool, double> {
  static std::string expected() { return "the weights and options that the module was made with"; }
};

void define_training_ops() {
  define("sgd_step", sgd_step);
  define("adam_step", adam_step);
  define("rmsprop_step", rmsprop_step);
  define("adadelta_step", adadelta_step);
  define("adagrad_step", adagrad_step);
  define("adamax_step", adamax_step);
  define("nadam_step", nadam_step);
  define("radam_step", radam_step);
  define("muon_step", muon_step);
  define("clip_grad_norm", [](const Trainable& parameters, double max_norm, double norm_type, bool strict) {
    return clip_grad_norm(parameters, max_norm, norm_type, strict);
  });
  define("clip_grad_value", [](const Trainable& parameters, double limit) { clip_grad_value(parameters, limit); });
  define("recurrent", recurrent);
  define("recurrent_step", recurrent_step);
  define("multi_head_attention", multi_head_attention);
  define("trunc_normal_", trunc_normal_);
  define("orthogonal_", orthogonal_);
  define("get_rng_state", get_rng_state);
  define("set_rng_state", set_rng_state);
  define("decode_", decode_);
  define("encode", encode);
  define("gguf_block_layout", gguf_block_layout);
  define("repack_gguf_blocks", repack_gguf_blocks);
  define("set_data", [](const Tensor& leaf, const Tensor& source) { leaf.set_view(source.view()); });
}

}  // namespace tw::bindings
