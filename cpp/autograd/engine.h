#pragma once

#include "autograd/tensor.h"

namespace tw {

struct BackwardPass {
  /// The two ops that the pass needs, which cpp/ops supplies: summing gradients, and bringing one to an input's `Form`.
  Tensor (*add)(const Tensor& a, const Tensor& b);
  Tensor (*conform)(const Tensor& gradient, const Form& form);

  bool retain_graph;
  bool create_graph;
  /// Whether a run with no targets also gives the gradients of the tensors that retain them.
  bool includes_retained = false;
  /// Optional: called with each gradient that a node computes.
  void (*inspect)(const Node& node, const Tensor& gradient) = nullptr;

  struct Result {
    Tensor target;
    Tensor gradient;  ///< Undefined if none reached the target.
  };

  /// Backpropagates from `roots`, whose own gradients are `seeds`. Returns the gradients of `targets`, in order. If
  /// `targets` is empty, it returns those of every leaf that it reaches.
  std::vector<Result> run(std::span<const Tensor> roots, std::span<const Tensor> seeds,
                          std::span<const Tensor> targets) const;

  /// Backpropagates through a part of a graph, which ends at `boundary`. Gives the gradients that arrive at the edges
  /// that are `wanted`. The hooks there are left for the pass that carries on from them.
  std::vector<Tensor> run_to(std::span<const Node::Input> roots, std::span<const Tensor> seeds,
                             std::span<const Edge> boundary, const std::vector<bool>& wanted) const;
};

/// The distinct inputs, behind `roots`, at which a walk stops: those whose nodes pass `is_boundary`, or have no inputs.
std::vector<Node::Input> find_boundary(std::span<const Node::Input> roots,
                                       const std::function<bool(const Node&)>& is_boundary);

}  // namespace tw
