// The ops, under their PyTorch names. js/ops gives their parameters names and defaults.
#include "bindings/registry.h"
#include "nn/activations.h"
#include "nn/attention.h"
#include "nn/convolution.h"
#include "nn/embedding.h"
#include "nn/interpolation.h"
#include "nn/losses.h"
#include "nn/normalization.h"
#include "nn/padding.h"
#include "nn/pooling.h"
#include "ops/arithmetic.h"
#include "ops/backward.h"
#include "ops/comparison.h"
#include "ops/copying.h"
#include "ops/counting.h"
#include "ops/creation.h"
#include "ops/einsum.h"
#include "ops/indexing.h"
#include "ops/ordering.h"
#include "ops/products.h"
#include "ops/random.h"
#include "ops/rearranging.h"
#include "ops/reductions.h"
#include "ops/scans.h"
#include "ops/scattering.h"
#include "ops/statistics.h"
#include "ops/subscripts.h"
#include "ops/views.h"

namespace tw::bindings {
namespace {

void define_elementwise() {
  for (size_t index = 0; index < kOps.size(); ++index) {
    for (const Into into : {Into::New, Into::FirstOperand}) {
      const auto op = static_cast<Op>(index);
      add_function(concat(info(op).name, into == Into::New ? "" : "_"), [op, into](Message& message) {
        Arguments arguments(message);
        std::array<Tensor, 3> operands;
        for (int i = 0; i < info(op).arity; ++i) operands[i] = arguments.next<Operand>();
        reply(message, into != Into::New, run_op(op, std::span(operands).first(info(op).arity), into));
      });
    }
  }
  define("add", scaled_add);
  define("sub", scaled_sub);
  define("mul", scaled_mul);
  define("pow", power);
  define("square", square);
  define("where", choose_where);
  define("div", divide);
  define("floor_divide", floor_divide);
  define("fmod", truncated_remainder);
  define("remainder", floored_remainder);
  define("frac", frac);
  define("round", round_decimals);
  define("logit", logit);
  define("nan_to_num", nan_to_num);
  define("bitwise_not", bitwise_not);
  define("logaddexp", logaddexp);
  define("xlogy", xlogy);
  define("addcmul", addcmul);
  define("addcdiv", addcdiv);
  define("lerp", tw::lerp);
  define("clamp", clamp);
  define("masked_fill", masked_fill);
  define("isclose", isclose);
  define("allclose", allclose);
  define("equal", equal);
}

void define_creation() {
  define("empty", empty);
  define("zeros", zeros);
  define("ones", ones);
  define("full", full);
  define("empty_like", empty_like);
  define("zeros_like", zeros_like);
  define("ones_like", ones_like);
  define("full_like", full_like);
  define("arange", arange);
  define("linspace", linspace);
  define("eye", eye);
  define("manual_seed", manual_seed);
  define("rand", tw::rand);
  define("randn", randn);
  define("uniform_", uniform_);
  define("normal_", normal_);
  define("rand_like", rand_like);
  define("randn_like", randn_like);
  define("randint", randint);
  define("randperm", randperm);
  define("bernoulli", bernoulli);
  define("multinomial", multinomial);
}

void define_movement() {
  define("clone", clone);
  define("contiguous", [](const Tensor& input, std::string_view format) { return contiguous(input, format); });
  define("is_contiguous", is_contiguous);
  define("detach", detach);
  define("to", [](const Tensor& input, MaybeDType dtype, MaybeDevice device) {
    return to(input, dtype.value_or(input.dtype()), device.value_or(input.device()));
  });
  define("relocate", relocate);
  define("become_", become_);
  define("deliver_", deliver_);
  define("copy_", copy_);
  define("fill_", fill_);
  define("zero_", zero_);
  define("view", view);
  define("reshape", reshape);
  define("flatten", flatten);
  define("unflatten", unflatten);
  define("squeeze", squeeze);
  define("unsqueeze", unsqueeze);
  define("permute", permute);
  define("transpose", transpose);
  define("t", t);
  define("movedim", movedim);
  define("expand", expand);
  define("narrow", narrow);
  define("select", tw::select);
  define("diagonal", diagonal);
  define("unfold", unfold);
  define("cat", cat);
  define("stack", stack);
  define("split", split);
  define("chunk", chunk);
  define("unbind", unbind);
  define("meshgrid", meshgrid);
  define("flip", flip);
  define("roll", roll);
  define("repeat", repeat);
  define("tile", tile);
  define("dilate", dilate);
  define("diag", diag);
  define("tril", tril);
  define("triu", triu);
  define("repeat_interleave", repeat_interleave);
}

void define_indexing() {
  define("at", at);
  define("set_at", set_at);
  define("index_put", index_put);
  define("slice_scatter", slice_scatter);
  define("take_along_dim", take_along_dim);
  define("scatter", scatter);
  define("scatter_reduce", scatter_reduce);
  define("index_add", index_add);
  define("index_copy", index_copy);
  define("index_fill", index_fill);
  define("masked_select", masked_select);
  define("nonzero", nonzero);
  define("update_", update);
  define("gather", gather);
  define("index_select", index_select);
  define("scatter_add", scatter_add);
}

void define_reductions() {
  define("sum", sum);
  define("mean", mean);
  define("amax", amax);
  define("amin", amin);
  define("argmax", argmax);
  define("argmin", argmin);
  define("prod", prod);
  define("any", any);
  define("all", all);
  define("count_nonzero", count_nonzero);
  define("logsumexp", logsumexp);
  define("sum_square", sum_square);
  define("mean_square", mean_square);
  define("log_sum", log_sum);
  define("var", var);
  define("std", standard_deviation);
  define("vector_norm", vector_norm);
  define("max", max);
  define("min", min);
  define("median", median);
  define("cumsum", cumsum);
  define("cumprod", cumprod);
  define("argsort", argsort);
  define("sort", sort);
  define("topk", topk);
  define("searchsorted", searchsorted);
  define("unique", unique);
  define("bincount", bincount);
}

void define_products() {
  define("gemm", gemm);
  define("matmul", matmul);
  define("mm", mm);
  define("bmm", bmm);
  define("addmm", addmm);
  define("linear", linear);
  define("baddbmm", baddbmm);
  define("mv", mv);
  define("dot", dot);
  define("outer", outer);
  define("trace", trace);
  define("cdist", cdist);
  define("einsum", einsum);
  define("tensordot", tensordot);
}

void define_networks() {
  define_spatial("conv", convolution);
  define_spatial("conv_transpose", transposed_convolution);
  define_spatial("max_pool", max_pool);
  define_spatial("avg_pool", avg_pool);
  define_spatial("adaptive_avg_pool", adaptive_avg_pool);
  define_spatial("adaptive_max_pool", adaptive_max_pool);
  define("batch_norm", batch_norm);
  define("instance_norm", instance_norm);
  define("group_norm", group_norm);
  define("layer_norm", layer_norm);
  define("rms_norm", rms_norm);
  define("normalize", normalize);
  define("cosine_similarity", cosine_similarity);
  define("batch_norm_inference", batch_norm_inference);
  define("pad", pad);
  define("image_columns", image_columns);
  define("interpolate", interpolate);
  define("grid_sample", grid_sample);
  define("pixel_shuffle", pixel_shuffle);
  define("pixel_unshuffle", pixel_unshuffle);
  define("scaled_dot_product_attention", scaled_dot_product_attention);
  define("embedding", embedding);
  define("one_hot", one_hot);
  define("dropout", dropout);
}

void define_activations() {
  define("softmax", softmax);
  define("log_softmax", log_softmax);
  define("celu", celu);
  define("elu", elu);
  define("selu", selu);
  define("gelu", gelu);
  define("glu", glu);
  define("hardsigmoid", hardsigmoid);
  define("hardswish", hardswish);
  define("hardtanh", hardtanh);
  define("relu6", relu6);
  define("leaky_relu", leaky_relu);
  define("prelu", prelu);
  define("logsigmoid", logsigmoid);
  define("mish", mish);
  define("silu", silu);
  define("softplus", softplus);
  define("softsign", softsign);
}

void define_losses() {
  define("l1_loss", l1_loss);
  define("smooth_l1_loss", smooth_l1_loss);
  define("huber_loss", huber_loss);
  define("kl_div", kl_div);
  define("binary_cross_entropy", binary_cross_entropy);
  define("binary_cross_entropy_with_logits", binary_cross_entropy_with_logits);
  define("mse_loss", mse_loss);
  define("nll_loss", nll_loss);
  define("cross_entropy", cross_entropy);
}

void define_autograd() {
  define("backward", backward);
  define("autograd_grad", grad);
}

}  // namespace

void define_ops() {
  define_elementwise();
  define_creation();
  define_movement();
  define_indexing();
  define_reductions();
  define_products();
  define_networks();
  define_activations();
  define_losses();
  define_autograd();
}

}  // namespace tw::bindings
