// The ops that exist only for sparse tensors. Those that take either layout are in ops.cpp.
#include "bindings/registry.h"
#include "ops/views.h"
#include "sparse/arithmetic.h"
#include "sparse/diagonals.h"
#include "sparse/layouts.h"
#include "sparse/pattern.h"
#include "sparse/products.h"
#include "sparse/reductions.h"

namespace tw::bindings {

void define_sparse_ops() {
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
  define("sparse_mask", sparse::sparse_mask);
  define("sparse_softmax", sparse::softmax);
  define("sparse_log_softmax", sparse::log_softmax);
  define("sparse_sum", sparse::sum_entries);
  define("spdiags", sparse::spdiags);
  define("sampled_addmm", sparse::sampled_addmm);
}

}  // namespace tw::bindings
