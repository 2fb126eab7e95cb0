// What every family of ops needs to settle its operands' dtype and device.
#pragma once

#include <optional>
#include <span>

#include "autograd/history.h"
#include "core/backend.h"

namespace tw {

/// A tensor, or a number that stands for one.
struct Operand : Tensor {
  Operand() = default;
  Operand(Tensor tensor) : Tensor(std::move(tensor)) {}
  Operand(Scalar number);
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Operand(Number number) : Operand(Scalar(number)) {}

  /// The number, if this is one.
  std::optional<Scalar> as_number() const;
};

/// A tensor argument that may be left undefined.
struct OptionalTensor : Tensor {
  OptionalTensor() = default;
  OptionalTensor(Tensor tensor) : Tensor(std::move(tensor)) {}
};

inline Tensor or_number(const Tensor& tensor, Scalar fallback) { return tensor ? tensor : Tensor(Operand(fallback)); }

using Tensors = std::vector<Tensor>;
using MaybeDType = std::optional<DType>;

/// PyTorch's promotion: 0-d tensors, and numbers after them, matter only if they are of a higher category.
DType result_type(std::span<const Tensor> operands);

/// The device that all the defined tensors share. A 0-d CPU tensor may be mixed with any device.
Device common_device(std::span<const Tensor> tensors);
inline Device common_device(std::initializer_list<Tensor> tensors) {
  return common_device(std::span(tensors.begin(), tensors.size()));
}

/// Requires the defined tensors to have one dtype and one device.
void check_alike(std::initializer_list<Tensor> tensors);
void check_floating(const Tensor& tensor);
void check_rank(const Tensor& tensor, int rank, std::string_view name);
bool is_broadcastable(const Dims& shape, const Dims& target);

/// `view` itself if it has this dtype and fills a run of storage, and otherwise a copy that does.
View dense(const View& view, DType dtype);
/// The same, in row-major order.
View contiguous(const View& view, DType dtype);

/// `view` as a contiguous [outer, size, inner], where `size` is that of `dim`, and the other dimensions are flattened
/// in `order`. It is copied only if it is not already laid out like that.
View slabs(const View& view, const Dims& order, int dim, DType dtype);

/// One value for each of `count` dimensions, given once or for each.
Dims per_dimension(const Dims& values, int count, std::string_view name, int64_t minimum);

/// The position of `text` among `choices`.
int choose(std::string_view name, std::string_view text, std::initializer_list<std::string_view> choices);

}  // namespace tw
