// The ops, under their PyTorch names. js/ops gives their parameters names and defaults.
#include "bindings/registry.h"
#include "ops/activations.h"
#include "ops/arithmetic.h"
#include "ops/backward.h"
#include "ops/convolution.h"
#include "ops/copying.h"
#include "ops/creation.h"
#include "ops/indexing.h"
#include "ops/losses.h"
#include "ops/normalization.h"
#include "ops/optimizers.h"
#include "ops/pooling.h"
#include "ops/products.h"
#include "ops/random.h"
#include "ops/reductions.h"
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
  define("at", at);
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
}

void define_products() {
  define("gemm", gemm);
  define("matmul", matmul);
  define("mm", mm);
  define("bmm", bmm);
  define("addmm", addmm);
  define("linear", linear);
}

void define_networks() {
  define_spatial("conv", convolution);
  define_spatial("conv_transpose", transposed_convolution);
  define_spatial("max_pool", max_pool);
  define_spatial("avg_pool", avg_pool);
  define_spatial("adaptive_avg_pool", adaptive_avg_pool);
  define_spatial("adaptive_max_pool", adaptive_max_pool);
  define("softmax", softmax);
  define("log_softmax", log_softmax);
  define("batch_norm", batch_norm);
  define("mse_loss", mse_loss);
  define("nll_loss", nll_loss);
  define("cross_entropy", cross_entropy);
}

void define_training() {
  define("backward", backward);
  define("autograd_grad", grad);
  define("sgd_step", sgd_step);
  define("adam_step", adam_step);
}

}  // namespace

void define_ops() {
  define_elementwise();
  define_creation();
  define_movement();
  define_reductions();
  define_products();
  define_networks();
  define_training();
}

}  // namespace tw::bindings
