// The routines that a `MatrixRoutine` command can run, and their operands, which are listed without their batch.
//
// The matrices of a command are all float32 or all float64. Real inputs may have any strides. Complex operands are
// contiguous, with a last dimension of 2. A is [m, n], k is the smaller of m and n, and an output in brackets is
// optional.
#pragma once

#include <cstdint>

#include "core/error.h"

namespace tw {

/// PyTorch's LinAlgError: the matrix is singular or indefinite, or an iteration cannot converge on it.
inline constexpr ErrorCode kLinearAlgebraError{"LINEAR_ALGEBRA"};

/// `info` is a single int32, as in LAPACK: 0, or the position from 1 of the first bad pivot. If there is no such
/// output, a bad pivot is an error.
enum class Routine : uint8_t {
  Cholesky,     ///< The upper triangle of A → U (, info), where A = Uᴴ U.
  Lu,           ///< A → L and U in one matrix, the k int32 rows that were swapped with, from 1 (, info).
  Permutation,  ///< The pivots of `Lu` → for each of the m rows of L U, its int32 position in A.
  Qr,           ///< A → R of k or m rows (, Q of as many columns).
  // A, B → X, where A X = B. Only a triangle of A is read, without its diagonal if that is taken to be ones.
  SolveLower,
  SolveUpper,
  SolveUnitLower,
  SolveUnitUpper,
  Exponential,  ///< A → exp(A).
  Svd,          ///< A → k real values, descending (, U of k or m columns, Vᴴ of k or n rows).
  Eigh,         ///< The lower triangle of a Hermitian A → real eigenvalues, ascending (, eigenvectors as columns).
  Eig,          ///< A → complex eigenvalues (, complex eigenvectors of unit length, as columns).
};

}  // namespace tw
