// What every op of this folder needs: checks of its matrices, shorthands for formulas, and the way to a kernel.
#pragma once

#include "complex/arithmetic.h"
#include "complex/creation.h"
#include "complex/history.h"
#include "complex/products.h"
#include "complex/shapes.h"
#include "core/routines.h"

namespace tw::linalg {

using any_field::record_gradients;

/// Requires a batch of matrices, of a dtype that can be decomposed.
void check_matrices(const FieldTensor& a, std::string_view name = "A");
void check_square(const FieldTensor& a, std::string_view name = "A");
/// Requires the operands of A X = B, or if not `left`, of X A = B.
void check_system(const FieldTensor& a, const FieldTensor& b, bool left);

Dims batch_of(const FieldTensor& a);
/// The smaller of the numbers of rows and columns.
int64_t shorter_side(const FieldTensor& a);
/// The gap between 1 and the next number of the tensor's dtype.
double epsilon_of(const FieldTensor& a);

FieldTensor transposed(const FieldTensor& a);
FieldTensor diagonal_of(const FieldTensor& a);
FieldTensor diagonal_matrix(const FieldTensor& diagonal);
/// A vector as a matrix that multiplies each column, or each row, by one of its elements.
FieldTensor per_column(const FieldTensor& vector);
FieldTensor per_row(const FieldTensor& vector);
/// The first `count` columns, or rows.
FieldTensor left_columns(const FieldTensor& a, int64_t count);
FieldTensor top_rows(const FieldTensor& a, int64_t count);
/// `a` with zeros below it and to its right, up to the shape of `like`.
FieldTensor pad_to(const FieldTensor& a, const FieldTensor& like);
/// The identity in the shape of `a`, as a view that repeats one matrix.
FieldTensor identity_like(const FieldTensor& a);
FieldTensor broadcast_batch(const FieldTensor& a, const Dims& batch);
/// `gradient`, or if that is undefined, zeros like `output`.
FieldTensor or_zeros(const FieldTensor& gradient, const FieldTensor& output);
FieldTensor moved(const FieldTensor& a, Device device);

/// One output of a routine, for one matrix.
struct Output {
  Dims shape;
  FieldType type;
};

/// Runs a routine on the CPU, wherever the matrices are, and gives its outputs on their device, with no history. `b`
/// may be undefined. If `a` has no elements, each matrix among the outputs is the identity, and the rest are zeros.
FieldTensors run_routine(Routine routine, const FieldTensor& a, const FieldTensor& b, std::span<const Output> outputs);

}  // namespace tw::linalg
