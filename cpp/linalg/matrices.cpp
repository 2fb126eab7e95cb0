#include "linalg/matrices.h"

#include <limits>

#include "ops/copying.h"
#include "ops/views.h"

namespace tw::linalg {
namespace {

/// A tensor on the CPU with its `batch` as one dimension, as a command takes it.
View stacked(const FieldTensor& a, const Dims& batch) {
  const Tensor data = a.is_complex ? tw::contiguous(a.data) : a.data;
  return tw::reshape(data, Dims{numel(batch)} + data.shape().from(batch.size())).view();
}

View input_of(const FieldTensor& a, const Dims& batch) {
  return a ? stacked(broadcast_batch(moved(a, Device::Cpu), batch), batch) : View();
}

}  // namespace

void check_matrices(const FieldTensor& a, std::string_view name) {
  check(a.rank() >= 2, kShapeMismatch, name, " must have at least 2 dimensions, but has shape ", a.shape());
  const DType part = a.type().part;
  check(part == DType::Float32 || part == DType::Float64, kInvalidDType, name,
        " must be float32, float64 or complex, but is ", part);
}

void check_square(const FieldTensor& a, std::string_view name) {
  check_matrices(a, name);
  check(a.size(-1) == a.size(-2), kShapeMismatch, name, " must be square matrices, but has shape ", a.shape());
}

void check_system(const FieldTensor& a, const FieldTensor& b, bool left) {
  check_square(a);
  check_matrices(b, "B");
  any_field::check_alike({a, b});
  check(a.size(-1) == b.size(left ? -2 : -1), kShapeMismatch, "the shapes of A and B, ", a.shape(), " and ", b.shape(),
        ", do not fit the equation ", left ? "A X = B" : "X A = B");
}

Dims batch_of(const FieldTensor& a) { return a.shape().first(a.rank() - 2); }

int64_t shorter_side(const FieldTensor& a) { return std::min(a.size(-2), a.size(-1)); }

double epsilon_of(const FieldTensor& a) {
  return a.type().part == DType::Float32 ? std::numeric_limits<float>::epsilon()
                                         : std::numeric_limits<double>::epsilon();
}

FieldTensor transposed(const FieldTensor& a) { return transpose(a, -2, -1); }
FieldTensor diagonal_of(const FieldTensor& a) { return diagonal(a, 0, -2, -1); }
FieldTensor diagonal_matrix(const FieldTensor& diagonal) { return diag_embed(diagonal, 0, -2, -1); }
FieldTensor per_column(const FieldTensor& vector) { return unsqueeze(vector, -2); }
FieldTensor per_row(const FieldTensor& vector) { return unsqueeze(vector, -1); }
FieldTensor left_columns(const FieldTensor& a, int64_t count) { return narrow(a, -1, 0, count); }
FieldTensor top_rows(const FieldTensor& a, int64_t count) { return narrow(a, -2, 0, count); }

FieldTensor pad_to(const FieldTensor& a, const FieldTensor& like) {
  const FieldTensor padded = or_zeros({}, like);
  copy_(top_rows(left_columns(padded, a.size(-1)), a.size(-2)), a);
  return padded;
}

FieldTensor identity_like(const FieldTensor& a) {
  return expand(any_field::eye(a.size(-2), a.size(-1), a.type(), a.device()), a.shape());
}

FieldTensor broadcast_batch(const FieldTensor& a, const Dims& batch) {
  return batch == batch_of(a) ? a : expand(a, batch + Dims{a.size(-2), a.size(-1)});
}

FieldTensor or_zeros(const FieldTensor& gradient, const FieldTensor& output) {
  return gradient ? gradient : any_field::zeros(output.shape(), output.type(), output.device());
}

FieldTensor moved(const FieldTensor& a, Device device) { return to(a, a.type(), device); }

FieldTensors run_routine(Routine routine, const FieldTensor& a, const FieldTensor& b, std::span<const Output> outputs) {
  const GradMode off(false);
  const Dims batch = b ? broadcast_shapes(batch_of(a), batch_of(b)) : batch_of(a);
  const bool is_empty = a.numel() == 0;
  MatrixRoutine command{routine};
  FieldTensors results;
  for (const auto& [shape, type] : outputs) {
    FieldTensor result = (is_empty ? any_field::zeros : any_field::empty)(batch + shape, type, Device::Cpu);
    if (is_empty && shape.size() == 2) copy_(result, identity_like(result));
    command.outputs[results.size()] = stacked(result, batch);
    results.push_back(std::move(result));
  }
  if (!is_empty) {
    command.inputs = {input_of(a, batch), input_of(b, batch)};
    dispatch(command);
  }
  for (FieldTensor& result : results) result = moved(result, a.device());
  return results;
}

}  // namespace tw::linalg
