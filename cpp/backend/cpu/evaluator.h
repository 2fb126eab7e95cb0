#pragma once

#include <array>

#include "core/expression.h"

namespace tw::cpu {

/// Runs an expression over blocks of elements, a step at a time. The blocks stay in the L1 cache, so a fused
/// expression costs about what its arithmetic does, with one kernel per op and type and no code generation.
template <class T>
class Evaluator {
 public:
  /// 2 KB: long enough to hide the cost of a step, short enough for a dozen live blocks to fit in L1.
  static constexpr int kBlock = 2048 / sizeof(T);

  /// `longest` is the largest count that `evaluate` will be given.
  Evaluator(const Expression& expression, int longest);

  /// Reads whole vectors from each of `inputs`, but writes exactly `count` elements, at most a block.
  void evaluate(const T* const* inputs, T* out, int count);

 private:
  const Expression& expression_;
  std::array<const T*, Expression::kMaxSteps> values_;
  alignas(16) T blocks_[Expression::kMaxSteps][kBlock];
};

}  // namespace tw::cpu
