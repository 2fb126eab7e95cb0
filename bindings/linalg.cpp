// Linear algebra. js/linalg.ts and js/ops/matrices.ts are the other ends.
#include "bindings/complex_codec.h"
#include "bindings/registry.h"
#include "linalg/lu.h"
#include "linalg/norms.h"
#include "linalg/products.h"
#include "linalg/qr.h"
#include "linalg/rank.h"
#include "linalg/spectral.h"
#include "linalg/triangular.h"

namespace tw::bindings {

void define_linalg_ops() {
  define("cholesky", linalg::cholesky);
  define("cholesky_ex", linalg::cholesky_ex);
  define("cholesky_inverse", linalg::cholesky_inverse);
  define("cholesky_solve", linalg::cholesky_solve);
  define("cond", linalg::cond);
  define("det", linalg::det);
  define("eig", linalg::eig);
  define("eigh", linalg::eigh);
  define("eigvals", linalg::eigvals);
  define("eigvalsh", linalg::eigvalsh);
  define("inv", linalg::inv);
  define("inv_ex", linalg::inv_ex);
  define("linalg_norm", linalg::norm);
  define("logdet", linalg::logdet);
  define("lstsq", linalg::lstsq);
  define("lu", linalg::lu);
  define("lu_factor", linalg::lu_factor);
  define("lu_solve", linalg::lu_solve);
  define("matrix_exp", linalg::matrix_exp);
  define("matrix_norm", linalg::matrix_norm);
  define("matrix_power", linalg::matrix_power);
  define("matrix_rank", linalg::matrix_rank);
  define("multi_dot", linalg::multi_dot);
  define("pca_lowrank", linalg::pca_lowrank);
  define("pinv", linalg::pinv);
  define("pinverse", [](const FieldTensor& a, double rcond) { return linalg::pinv(a, rcond); });
  define("qr", linalg::qr);
  define("slogdet", linalg::slogdet);
  define("solve", linalg::solve);
  define("solve_ex", linalg::solve_ex);
  define("solve_triangular", linalg::solve_triangular);
  define("svd", linalg::svd);
  define("svd_lowrank", linalg::svd_lowrank);
  define("svdvals", linalg::svdvals);
  define("vander", linalg::vander);
  define("vecdot", linalg::vecdot);
}

}  // namespace tw::bindings
