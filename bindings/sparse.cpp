// The ops that take sparse tensors. Every other op refuses them, in `Handles`.
#include "bindings/sparse_dispatch.h"
#include "ops/views.h"
#include "sparse/arithmetic.h"
#include "sparse/backward.h"
#include "sparse/layouts.h"
#include "sparse/pattern.h"
#include "sparse/products.h"
#include "sparse/reductions.h"
#include "sparse/shapes.h"

namespace tw::bindings {
namespace {

void define_layouts() {
  define("sparse_coo_tensor", sparse_coo_tensor);
  define("sparse_csr_tensor", sparse_csr_tensor);
  define("to_sparse", to_sparse);
  define("to_sparse_csr", to_sparse_csr);
  define("to_dense", to_dense);
  define("coalesce", [](const Sparse& input) { return input; });
  define("is_coalesced", [](const Sparse& /*input*/) { return true; });
  define("indices", indices);
  define("crow_indices", crow_indices);
  define("col_indices", col_indices);
  // Views, so that setting `requiresGrad` on one tensor does not set it on the other.
  define("values", [](const Sparse& input) { return view(input.values, input.values.shape()); });
  define("with_values",
         [](const Sparse& input, const Tensor& values) { return with_values(input, view(values, values.shape())); });
  define("layout", [](const AnyTensor& self) { return self.layout; });
  define("nnz", [](const AnyTensor& self) { return self.is_sparse() ? self.pattern->size() : self.values.numel(); });
  define("sparse_dim", [](const AnyTensor& self) -> int64_t { return self.sparse_dims(); });
  define("dense_dim", [](const AnyTensor& self) -> int64_t { return self.dense_dims(); });
  overload("shape", 1, +[](const Sparse& self) { return self.shape(); });
  for (const char* name : {"dtype", "device", "to", "relocate", "clone", "detach", "zero_"}) extend_to_values(name);
}

void define_gradients() {
  for (const char* name : {"requires_grad", "requires_grad_", "is_leaf", "grad", "has_grad"}) extend_to_values(name);
  overload("grad_is", 1, +[](const Sparse& self, const Sparse& other) { return self.values.grad().is(other.values); });
  overload("set_grad", 1, sparse::set_grad);
  overload("backward", 5, sparse::backward);
  overload("autograd_grad", 3, sparse::grad);
}

void define_sparse_elementwise() {
  for (const OpInfo& op : kOps) {
    if (op.arity < 3) extend_if_zero_stays(std::string(op.name));
  }
  for (const char* name :
       {"square", "frac", "logit", "nan_to_num", "bitwise_not", "clamp", "floor_divide", "remainder", "celu", "elu",
        "selu", "gelu", "hardswish", "hardtanh", "relu6", "leaky_relu", "mish", "silu", "softsign"}) {
    extend_if_zero_stays(name);
  }
  overload("add", 2, sparse::add);
  overload("sub", 2, sparse::sub);
  overload("mul", 2, sparse::mul);
  overload("div", 2, sparse::div);
  define("sparse_mask", sparse::sparse_mask);
}

void define_sparse_movement() {
  overload("reshape", 1, sparse::reshape);
  overload("transpose", 1, sparse::transpose);
  overload("t", 1, sparse::t);
  overload("cat", 1, sparse::cat);
  overload("repeat", 1, sparse::repeat);
  overload("index_select", 1, sparse::index_select);
}

void define_sparse_reductions() {
  overload("sum", 1, sparse::sum);
  overload("mean", 1, sparse::mean);
  overload("prod", 1, sparse::prod);
  overload("amax", 1, sparse::amax);
  overload("amin", 1, sparse::amin);
  overload("sum_square", 1, sparse::sum_square);
  overload("mean_square", 1, sparse::mean_square);
  overload("log_sum", 1, sparse::log_sum);
  overload("logsumexp", 1, sparse::logsumexp);
  define("sparse_softmax", sparse::softmax);
  define("sparse_log_softmax", sparse::log_softmax);
}

void define_sparse_products() {
  overload("matmul", 2, sparse::matmul);
  overload("mm", 2, sparse::mm);
  overload("mv", 2, sparse::mv);
  overload("addmm", 3, sparse::addmm);
  overload("linear", 2, sparse::linear);
  define("sampled_addmm", sparse::sampled_addmm);
}

}  // namespace

void define_sparse_ops() {
  define_layouts();
  define_gradients();
  define_sparse_elementwise();
  define_sparse_movement();
  define_sparse_reductions();
  define_sparse_products();
}

}  // namespace tw::bindings
