#pragma once

#include <span>
#include <vector>

#include "core/view.h"

namespace tw {

enum class Access : uint8_t { Contiguous, Broadcast, Strided };

/// The loop nest for an elementwise pass over operands of one shape. Dimensions are sorted into the memory order of the
/// `leader`, usually the output, and merged where every operand allows. The CPU and the shader generator both use it.
struct AccessPlan {
  /// Has at least one dimension.
  Dims shape;
  /// One entry per operand: the inputs, then the leader.
  std::vector<Dims> strides;

  AccessPlan(std::span<const View> inputs, const View& leader);

  Access access(size_t operand) const;
};

/// Counts through the positions of a shape in row-major order, keeping track of a strided offset.
class StridedIterator {
 public:
  StridedIterator(const Dims& shape, const Dims& strides, int64_t start = 0);

  int64_t offset() const { return offset_; }
  /// How many positions remain in the innermost dimension, this one included.
  int64_t run() const { return shape_.back() - position_.back(); }

  /// Moves on by at most `run()` positions.
  void advance(int64_t count = 1) {
    int d = shape_.size() - 1;
    position_[d] += count;
    offset_ += count * strides_[d];
    for (; d > 0 && position_[d] == shape_[d]; --d) {
      position_[d] = 0;
      ++position_[d - 1];
      offset_ += strides_[d - 1] - shape_[d] * strides_[d];
    }
  }

 private:
  const Dims& shape_;
  const Dims& strides_;
  Dims position_;
  int64_t offset_ = 0;
};

/// Several adjacent dimensions of a view, treated as one flattened index.
struct Axis {
  Dims shape;
  Dims strides;

  /// Dimensions `start` to `stop`, collapsed.
  Axis(const View& view, int start, int stop);

  int64_t size() const { return numel(shape); }
  int64_t step() const { return strides.back(); }
  StridedIterator from(int64_t index) const { return {shape, strides, index}; }
  int64_t offset(int64_t index) const { return from(index).offset(); }
};

/// Drops size-1 dimensions and merges neighbours that every operand steps through evenly. Leaves at least one.
void collapse(Dims& shape, std::span<Dims> strides);

}  // namespace tw
