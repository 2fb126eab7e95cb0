// A sparse tensor is a pattern of positions and an ordinary tensor of the values there. So autograd and the back ends
// see only dense tensors, and a dense op cannot be given a sparse one by mistake.
#pragma once

#include <memory>

#include "autograd/tensor.h"

namespace tw {

inline constexpr ErrorCode kInvalidLayout{"INVALID_LAYOUT"};

enum class Layout : uint8_t { Strided, SparseCoo, SparseCsr };

inline constexpr std::array<std::string_view, 3> kLayoutNames{"strided", "sparse_coo", "sparse_csr"};

inline void append(std::string& text, Layout layout) { text += kLayoutNames[static_cast<int>(layout)]; }

class Pattern;
using PatternRef = std::shared_ptr<const Pattern>;

/// A tensor of any layout.
struct AnyTensor {
  Tensor values;       ///< The tensor itself if dense. If sparse, its values: [entries, dense dimensions...].
  PatternRef pattern;  ///< Null if the tensor is dense.
  Layout layout = Layout::Strided;

  bool is_sparse() const { return pattern != nullptr; }
  /// The dense tensor. It throws for a sparse one, which is how ops with no sparse form refuse it.
  const Tensor& dense() const;
  Dims shape() const;
  int rank() const { return shape().size(); }
  /// How many of the dimensions, from the first, are sparse.
  int sparse_dims() const;
  int dense_dims() const { return values.rank() - (is_sparse() ? 1 : 0); }
};

/// A tensor that is known to be sparse.
struct Sparse : AnyTensor {};

/// A tensor of any layout, or a number that stands for a dense one.
struct AnyOperand : AnyTensor {};

/// Throws the error for an op that cannot take this sparse tensor.
[[noreturn]] void refuse_sparse(const AnyTensor& tensor, std::string_view what = "is not supported here");

inline const Tensor& AnyTensor::dense() const {
  if (is_sparse()) refuse_sparse(*this);
  return values;
}

}  // namespace tw
