// Runs a `MatrixRoutine`: finds each matrix of the batch, calls its kernel, and reports what failed.
#include "core/routines.h"

#include <numeric>

#include "backend/cpu/kernels.h"
#include "backend/cpu/linalg/blas.h"
#include "backend/cpu/linalg/factorizations.h"
#include "backend/cpu/linalg/spectral.h"
#include "core/backend.h"

namespace tw::cpu {
namespace {

/// The operands of one item of the batch.
class BatchItem {
 public:
  BatchItem(const MatrixRoutine& command, int64_t index) : command_(command), index_(index) {}

  template <class T>
  Matrix<T> input(int position) const {
    return matrix_in<T>(command_.inputs[position]);
  }
  template <class T>
  Matrix<T> output(int position) const {
    return matrix_in<T>(command_.outputs[position]);
  }

  void require(bool holds, std::string_view problem) const {
    if (holds) return;
    const bool is_batch = command_.inputs[0].shape[0] > 1;
    fail(kLinearAlgebraError, is_batch ? concat("(batch element ", index_, ") ") : "", problem);
  }

  /// Writes `info` to that output if there is one, and otherwise requires it to be 0.
  void report(int info, int position, std::string_view before, std::string_view after) const {
    if (const Matrix<int32_t> out = output<int32_t>(position)) {
      out(0, 0) = info;
    } else if (info != 0) {
      require(false, concat(before, info, after));
    }
  }

 private:
  /// A vector is one row.
  template <class T>
  [[gnu::noinline]] Matrix<T> matrix_in(const View& view) const {
    if (!view) return {};
    constexpr int kParts = kIsComplex<T> ? 2 : 1;
    const int last = view.rank() - kParts;
    const auto size = [&](int dim) { return dim > 0 ? static_cast<int>(view.shape[dim]) : 1; };
    const auto stride = [&](int dim) { return size(dim) > 1 ? static_cast<ptrdiff_t>(view.strides[dim]) / kParts : 1; };
    T* data = reinterpret_cast<T*>(view.bytes()) + index_ * view.strides[0] / kParts;
    return {data, size(last - 1), size(last), stride(last - 1), stride(last)};
  }

  const MatrixRoutine& command_;
  int64_t index_;
};

void write_permutation(const BatchItem& item) {
  const Matrix<int32_t> pivots = item.input<int32_t>(0);
  const Matrix<int32_t> order = item.output<int32_t>(0);
  std::iota(order.data, order.data + order.columns, 0);
  for (int i = 0; i < pivots.columns; ++i) {
    const int pivot = pivots(0, i);
    check(pivot >= 1 && pivot <= order.columns, kIndexOutOfRange, "the pivots must be from 1 to ", order.columns,
          ", but one is ", pivot);
    std::swap(order(0, i), order(0, pivot - 1));
  }
}

/// Copies the upper triangle of a square matrix, and the blocks that its diagonal crosses.
template <class T>
void copy_upper(const Matrix<T>& from, const Matrix<T>& to) {
  constexpr int kBand = 32;
  for (int i = 0; i < to.rows; i += kBand) {
    Blas<T>::copy(from.from(i, i), to.block(i, i, std::min(kBand, to.rows - i), to.columns - i));
  }
}

/// Eigen gets a copy that a power of two has brought near 1, since some of its steps square the elements.
template <class T>
void run_spectral(Routine routine, const BatchItem& item) {
  const Matrix<T> input = item.input<T>(0);
  const TemporaryMatrix<T> a(input.rows, input.columns);
  Blas<T>::copy(input, a);
  if (routine == Routine::Eigh) Blas<T>::clear_lower(a.transposed());
  const Matrix<double> parts{reinterpret_cast<double*>(a.data), 1, a.rows * a.columns * (kIsComplex<T> ? 2 : 1)};
  const double largest = Blas<double>::largest(parts);
  item.require(std::isfinite(largest), "the algorithm cannot converge because the input matrix has non-finite values");
  const double scale = largest > 0 ? std::ldexp(1.0, std::ilogb(largest)) : 1;
  Blas<double>::divide(parts, scale);

  // Seen as real numbers, complex eigenvalues are a matrix of two columns.
  const Matrix<double> values = item.output<double>(0);
  const bool converged = routine == Routine::Svd ? Spectral<T>::svd(a, values, item.output<T>(1), item.output<T>(2))
                         : routine == Routine::Eigh
                             ? Spectral<T>::eigh(a, values, item.output<T>(1))
                             : Spectral<T>::eig(a, item.output<Complex>(0), item.output<Complex>(1));
  item.require(converged, "the algorithm failed to converge");
  std::for_each_n(values.data, values.rows * values.columns, [&](double& value) { value *= scale; });
}

template <class T>
void run_routine(Routine routine, const BatchItem& item) {
  const Matrix<T> a = item.input<T>(0);
  switch (routine) {
    case Routine::Cholesky: {
      const Matrix<T> factor = item.output<T>(0);
      copy_upper(a, factor);
      const int info = Factorizations<T>::cholesky(factor);
      Blas<T>::clear_lower(factor);
      return item.report(info, 1, "the input is not positive-definite: its leading minor of order ",
                         " is not positive");
    }
    case Routine::Lu: {
      Blas<T>::copy(a, item.output<T>(0));
      const int info = Factorizations<T>::lu(item.output<T>(0), item.output<int32_t>(1).data);
      return item.report(info, 2, "the input matrix is singular: diagonal element ", " of its factor U is zero");
    }
    case Routine::Qr: return Factorizations<T>::qr(a, item.output<T>(0), item.output<T>(1));
    case Routine::SolveLower:
    case Routine::SolveUpper:
    case Routine::SolveUnitLower:
    case Routine::SolveUnitUpper: {
      const bool is_upper = routine == Routine::SolveUpper || routine == Routine::SolveUnitUpper;
      const bool is_unit = routine == Routine::SolveUnitLower || routine == Routine::SolveUnitUpper;
      Blas<T>::copy(item.input<T>(1), item.output<T>(0));
      return Blas<T>::solve_triangular(a, is_upper, is_unit, item.output<T>(0));
    }
    default:
      if constexpr (!std::is_same_v<T, float>) {
        routine == Routine::Exponential ? matrix_exponential(a, item.output<T>(0)) : run_spectral<T>(routine, item);
      }
  }
}

bool has_float32_kernel(Routine routine) {
  return routine != Routine::Exponential && routine != Routine::Svd && routine != Routine::Eigh &&
         routine != Routine::Eig;
}

void run_in_float64(const MatrixRoutine& command) {
  MatrixRoutine wide = command;
  Uses uses;
  wide.declare(uses);
  for (const auto& [view, reads, writes] : uses) {
    if (view->dtype() != DType::Float32) continue;
    const View narrow = std::exchange(*view, View::empty(view->shape, DType::Float64, Device::Cpu));
    if (reads) copy(narrow, *view);
  }
  run(wide);
  for (size_t i = 0; i < wide.outputs.size(); ++i) {
    if (wide.outputs[i] && wide.outputs[i].dtype() == DType::Float64) copy(wide.outputs[i], command.outputs[i]);
  }
}

}  // namespace

void run(const MatrixRoutine& command) {
  const Routine routine = command.routine;
  const View& a = command.inputs[0];
  const bool is_complex = a.rank() == 4;
  const bool is_float32 = a.dtype() == DType::Float32;
  if (is_float32 && (is_complex || !has_float32_kernel(routine))) return run_in_float64(command);
  const auto kernel = is_complex ? run_routine<Complex> : is_float32 ? run_routine<float> : run_routine<double>;
  for (int64_t index = 0; index < a.shape[0]; ++index) {
    const BatchItem item(command, index);
    routine == Routine::Permutation ? write_permutation(item) : kernel(routine, item);
  }
}

}  // namespace tw::cpu
