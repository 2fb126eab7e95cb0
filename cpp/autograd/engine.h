#pragma once

#include "autograd/tensor.h"

namespace tw {

struct BackwardPass {
  /// The ops that the pass itself needs.
  Tensor (*add)(const Tensor& a, const Tensor& b);
  Tensor (*conform)(const Tensor& gradient, const Form& form);

  bool retain_graph;
  bool create_graph;

  struct Result {
    Tensor target;
    Tensor gradient;  ///< Undefined if none reached the target.
  };

  /// Carries each seed back from its root. Gives the gradients of `targets` in order or, if there are none, those of
  /// every leaf reached.
  std::vector<Result> run(std::span<const Tensor> roots, std::span<const Tensor> seeds,
                          std::span<const Tensor> targets) const;
};

}  // namespace tw
