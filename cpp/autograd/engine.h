#pragma once

#include "autograd/tensor.h"

namespace tw {

struct BackwardPass {
  /// The two ops that the pass needs, which cpp/ops supplies: summing gradients, and bringing one to an input's `Form`.
  Tensor (*add)(const Tensor& a, const Tensor& b);
  Tensor (*conform)(const Tensor& gradient, const Form& form);

  bool retain_graph;
  bool create_graph;

  struct Result {
    Tensor target;
    Tensor gradient;  ///< Undefined if none reached the target.
  };

  /// Backpropagates from `roots`, whose own gradients are `seeds`. Returns the gradients of `targets`, in order. If
  /// `targets` is empty, it returns those of every leaf that it reaches.
  std::vector<Result> run(std::span<const Tensor> roots, std::span<const Tensor> seeds,
                          std::span<const Tensor> targets) const;
};

}  // namespace tw
