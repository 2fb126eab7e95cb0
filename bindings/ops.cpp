// The ops, under their PyTorch names. js/ops gives their parameters names and defaults.
#include "bindings/registry.h"
#include "nn/activations.h"
#include "nn/attention.h"
#include "nn/convolution.h"
#include "nn/ctc_loss.h"
#include "nn/embedding.h"
#include "nn/interpolation.h"
#include "nn/likelihood_losses.h"
#include "nn/losses.h"
#include "nn/margin_losses.h"
#include "nn/noise.h"
#include "nn/normalization.h"
#include "nn/padding.h"
#include "nn/patches.h"
#include "nn/pooling.h"
#include "nn/pooling_variants.h"
#include "ops/arithmetic.h"
#include "ops/comparison.h"
#include "ops/composite_products.h"
#include "ops/copying.h"
#include "ops/counting.h"
#include "ops/covariance.h"
#include "ops/creation.h"
#include "ops/diagonals.h"
#include "ops/differences.h"
#include "ops/divisors.h"
#include "ops/einsum.h"
#include "ops/formulas.h"
#include "ops/histograms.h"
#include "ops/indexing.h"
#include "ops/norms.h"
#include "ops/ordering.h"
#include "ops/products.h"
#include "ops/quantile.h"
#include "ops/random.h"
#include "ops/rearranging.h"
#include "ops/reductions.h"
#include "ops/scans.h"
#include "ops/scattering.h"
#include "ops/softmax.h"
#include "ops/stacking.h"
#include "ops/statistics.h"
#include "ops/strided.h"
#include "ops/subscripts.h"
#include "ops/views.h"
#include "sparse/dispatch.h"

namespace tw::bindings {
namespace {

using any_layout::if_zero_is_preserved;
using any_layout::on_values;

/// Calls an op of elementwise/definitions.inc that takes nothing but its operands. `entry` points into `kOps`.
void invoke_primitive(const void* entry, Call& call) {
  const auto op = static_cast<Op>(static_cast<const OpInfo*>(entry) - kOps.data());
  const auto first = call.next<AnyOperand>();
  std::array<Tensor, 2> others;
  const size_t count = info(op).arity - 1;
  for (size_t i = 0; i < count; ++i) others[i] = call.next<Operand>();
  call.reply(any_layout::run_op(op, first, std::span(others).first(count), call.next<Into>()));
}

void define_elementwise() {
  // These take options or check their operands, so a function of their own stands in front of the primitive.
  constexpr std::array kWrapped{Op::add, Op::sub, Op::mul, Op::div, Op::pow, Op::fmod, Op::round, Op::where};
  for (size_t index = 0; index < kOps.size(); ++index) {
    const auto op = static_cast<Op>(index);
    if (std::ranges::count(kWrapped, op) == 0) add_function(info(op).name, invoke_primitive, &info(op), true);
  }
  add_function("sgn", invoke_primitive, &info(Op::sign), true);
  define("add", any_layout::add);
  define("sub", any_layout::sub);
  define("mul", any_layout::mul);
  define("pow", if_zero_is_preserved(power));
  define("square", if_zero_is_preserved(square));
  define("where", choose_where);
  define("div", any_layout::div);
  define("floor_divide", if_zero_is_preserved(floor_divide));
  define("fmod", if_zero_is_preserved(truncated_remainder));
  define("remainder", if_zero_is_preserved(floored_remainder));
  define("frac", if_zero_is_preserved(frac));
  define("round", if_zero_is_preserved(round_decimals));
  define("logit", if_zero_is_preserved(logit));
  define("nan_to_num", if_zero_is_preserved(nan_to_num));
  define("bitwise_not", if_zero_is_preserved(bitwise_not));
  define("logaddexp", logaddexp);
  define("xlogy", xlogy);
  define("addcmul", addcmul);
  define("addcdiv", addcdiv);
  define("lerp", tw::lerp);
  define("clamp", if_zero_is_preserved(clamp));
  define("masked_fill", masked_fill);
  define("copysign", if_zero_is_preserved(tw::copysign));
  define("deg2rad", if_zero_is_preserved(deg2rad));
  define("rad2deg", if_zero_is_preserved(rad2deg));
  define("float_power", float_power);
  define("fmax", tw::fmax);
  define("fmin", tw::fmin);
  define("gcd", gcd);
  define("lcm", lcm);
  define("heaviside", heaviside);
  define("isneginf", if_zero_is_preserved(isneginf));
  define("isposinf", if_zero_is_preserved(isposinf));
  define("ldexp", tw::ldexp);
  define("logaddexp2", logaddexp2);
  define("positive", on_values(positive));
  define("sinc", sinc);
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
  define("logspace", logspace);
  define("eye", eye);
  define("tril_indices", tril_indices);
  define("triu_indices", triu_indices);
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
  define("clone", on_values(clone));
  define("contiguous", [](const Tensor& input, std::string_view format) { return contiguous(input, format); });
  define("is_contiguous", is_contiguous);
  define("detach", on_values(detach));
  define("to", [](const AnyTensor& input, MaybeDType dtype, MaybeDevice device) {
    const Tensor& values = input.values;
    return any_layout::like(input, to(values, dtype.value_or(values.dtype()), device.value_or(values.device())));
  });
  define("relocate", [](const AnyTensor& leaf, DType dtype, Device device) { relocate(leaf.values, dtype, device); });
  define("become_", become_);
  define("deliver_", deliver_);
  define("copy_", copy_);
  define("fill_", fill_);
  define("zero_", on_values(zero_));
  define("view", view);
  define("reshape", any_layout::reshape);
  define("flatten", flatten);
  define("ravel", ravel);
  define("unflatten", unflatten);
  define("squeeze", squeeze);
  define("unsqueeze", unsqueeze);
  define("permute", permute);
  define("transpose", any_layout::transpose);
  define("t", any_layout::t);
  define("movedim", movedim);
  define("expand", expand);
  define("narrow", any_layout::narrow);
  define("select", any_layout::select);
  define("diagonal", any_layout::diagonal);
  define("unfold", unfold);
  define("as_strided", as_strided);
  define("cat", any_layout::cat);
  define("stack", stack);
  define("hstack", hstack);
  define("vstack", vstack);
  define("dstack", dstack);
  define("column_stack", column_stack);
  define("cartesian_prod", cartesian_prod);
  define("block_diag", block_diag);
  define("broadcast_shapes", common_shape);
  define("broadcast_tensors", broadcast_tensors);
  define_spatial("atleast", at_least);
  define("split", split);
  define("chunk", chunk);
  define("tensor_split", tensor_split);
  define("hsplit", hsplit);
  define("vsplit", vsplit);
  define("dsplit", dsplit);
  define("unbind", unbind);
  define("meshgrid", meshgrid);
  define("flip", flip);
  define("fliplr", fliplr);
  define("flipud", flipud);
  define("rot90", rot90);
  define("roll", roll);
  define("repeat", any_layout::repeat);
  define("tile", tile);
  define("dilate", dilate);
  define("diag", diag);
  define("diagflat", diagflat);
  define("diag_embed", diag_embed);
  define("diagonal_scatter", diagonal_scatter);
  define("fill_diagonal_", fill_diagonal_);
  define("tril", tril);
  define("triu", triu);
  define("repeat_interleave", repeat_interleave);
}

void define_indexing() {
  define("at", any_layout::at);
  define("set_at", set_at);
  define("index_put", index_put);
  define("slice_scatter", slice_scatter);
  define("select_scatter", select_scatter);
  define("masked_scatter", masked_scatter);
  define("take", take_flat);
  define("unravel_index", unravel_index);
  define("take_along_dim", take_along_dim);
  define("scatter", scatter);
  define("scatter_reduce", scatter_reduce);
  define("index_add", index_add);
  define("index_copy", index_copy);
  define("index_fill", index_fill);
  define("masked_select", masked_select);
  define("argwhere", argwhere);
  define("nonzero", nonzero);
  define("update_", update);
  define("gather", gather);
  define("index_select", any_layout::index_select);
  define("scatter_add", scatter_add);
}

void define_reductions() {
  define("sum", any_layout::sum);
  define("mean", any_layout::mean);
  define("amax", any_layout::amax);
  define("amin", any_layout::amin);
  define("argmax", argmax);
  define("argmin", argmin);
  define("prod", any_layout::prod);
  define("any", any);
  define("all", all);
  define("count_nonzero", count_nonzero);
  define("logsumexp", any_layout::logsumexp);
  define("sum_square", any_layout::sum_square);
  define("mean_square", any_layout::mean_square);
  define("log_sum", any_layout::log_sum);
  define("var", var);
  define("std", standard_deviation);
  define("var_mean", var_mean);
  define("std_mean", std_mean);
  define("aminmax", aminmax);
  define("nansum", nansum);
  define("nanmean", nanmean);
  define("sum_to_size", sum_to_size);
  define("cov", cov);
  define("corrcoef", corrcoef);
  define("vector_norm", vector_norm);
  define("norm", norm);
  define("renorm", renorm);
  define("dist", dist);
  define("max", max);
  define("min", min);
  define("median", median);
  define("nanmedian", nanmedian);
  define("kthvalue", kthvalue);
  define("mode", mode);
  define("quantile", quantile);
  define("nanquantile", nanquantile);
  define("cumsum", cumsum);
  define("cumprod", cumprod);
  define("cummax", cummax);
  define("cummin", cummin);
  define("logcumsumexp", logcumsumexp);
  define("diff", diff);
  define("trapezoid", trapezoid);
  define("cumulative_trapezoid", cumulative_trapezoid);
  define("argsort", argsort);
  define("msort", msort);
  define("sort", sort);
  define("topk", topk);
  define("searchsorted", searchsorted);
  define("bucketize", bucketize);
  define("isin", isin);
  define("unique", unique);
  define("unique_consecutive", unique_consecutive);
  define("bincount", bincount);
  define("histc", histc);
  define("histogram", histogram);
}

void define_products() {
  define("gemm", gemm);
  define("matmul", any_layout::matmul);
  define("mm", any_layout::mm);
  define("bmm", bmm);
  define("addmm", any_layout::addmm);
  define("linear", any_layout::linear);
  define("baddbmm", baddbmm);
  define("addbmm", addbmm);
  define("addmv", addmv);
  define("addr", addr);
  define("mv", any_layout::mv);
  define("dot", dot);
  define("outer", outer);
  define("inner", inner);
  define("cross", cross);
  define("kron", kron);
  define("bilinear", bilinear);
  define("trace", trace);
  define("cdist", cdist);
  define("pdist", pdist);
  define("pairwise_distance", pairwise_distance);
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
  define_spatial("lp_pool", lp_pool);
  define_spatial("max_unpool", max_unpool);
  define("local_response_norm", local_response_norm);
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
  define("fold", fold);
  define("interpolate", interpolate);
  define("grid_sample", grid_sample);
  define("affine_grid", affine_grid);
  define("pixel_shuffle", pixel_shuffle);
  define("pixel_unshuffle", pixel_unshuffle);
  define("channel_shuffle", channel_shuffle);
  define("scaled_dot_product_attention", scaled_dot_product_attention);
  define("embedding", embedding);
  define("embedding_bag", embedding_bag);
  define("one_hot", one_hot);
  define("dropout", dropout);
  define_spatial("dropout", channel_dropout);
  define("alpha_dropout", alpha_dropout);
  define("gumbel_softmax", gumbel_softmax);
}

void define_activations() {
  define("softmax", softmax);
  define("log_softmax", log_softmax);
  define("celu", if_zero_is_preserved(celu));
  define("elu", if_zero_is_preserved(elu));
  define("selu", if_zero_is_preserved(selu));
  define("gelu", if_zero_is_preserved(gelu));
  define("glu", glu);
  define("hardsigmoid", hardsigmoid);
  define("hardswish", if_zero_is_preserved(hardswish));
  define("hardtanh", if_zero_is_preserved(hardtanh));
  define("relu6", if_zero_is_preserved(relu6));
  define("leaky_relu", if_zero_is_preserved(leaky_relu));
  define("prelu", prelu);
  define("logsigmoid", logsigmoid);
  define("mish", if_zero_is_preserved(mish));
  define("silu", if_zero_is_preserved(silu));
  define("softplus", softplus);
  define("softsign", if_zero_is_preserved(softsign));
  define("hardshrink", if_zero_is_preserved(hardshrink));
  define("softshrink", if_zero_is_preserved(softshrink));
  define("tanhshrink", if_zero_is_preserved(tanhshrink));
  define("threshold", if_zero_is_preserved(threshold));
  define("softmin", softmin);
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
  define("ctc_loss", ctc_loss);
  define("gaussian_nll_loss", gaussian_nll_loss);
  define("poisson_nll_loss", poisson_nll_loss);
  define("cosine_embedding_loss", cosine_embedding_loss);
  define("hinge_embedding_loss", hinge_embedding_loss);
  define("margin_ranking_loss", margin_ranking_loss);
  define("multilabel_soft_margin_loss", multilabel_soft_margin_loss);
  define("soft_margin_loss", soft_margin_loss);
  define("triplet_margin_loss", triplet_margin_loss);
}

void define_autograd() {
  define("backward", sparse::backward);
  define("autograd_grad", sparse::grad);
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
