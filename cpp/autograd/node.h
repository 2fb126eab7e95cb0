#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/view.h"

namespace tw {

class Tensor;
class Node;

/// Where a tensor's gradient goes: to one output of the node that made it.
struct Edge {
  Ref<Node> node;
  int output = 0;
};

/// What a gradient must be brought to before it travels along an edge.
struct Form {
  Dims shape;
  DType dtype;
  Device device;
};

/// One recorded op.
class Node : public RefCounted {
 public:
  struct Input {
    Edge edge;
    Form form;
  };

  explicit Node(std::string_view name, int output_count = 1);

  /// From the outputs' gradients, some perhaps undefined, to those of the inputs that are `wanted`.
  virtual std::vector<Tensor> backward(std::span<const Tensor> gradients, const std::vector<bool>& wanted) = 0;
  /// Lets go of what was saved for `backward`.
  virtual void release_saved() {}

  void add_input(const Tensor& input);
  const std::vector<Input>& inputs() const { return inputs_; }
  /// Unique, and greater than that of every node that this one leads to.
  uint64_t sequence() const { return sequence_; }

  const std::string_view name;
  const int output_count;
  /// How many backward passes have gone through it, and whether one of them did not retain the graph.
  uint32_t passes = 0;
  bool is_spent = false;

 private:
  void destroy() final;

  std::vector<Input> inputs_;
  uint64_t sequence_;
  Node* next_to_destroy_ = nullptr;
};

}  // namespace tw
