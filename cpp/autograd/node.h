#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "core/view.h"

namespace tw {

class Tensor;
class Node;
class Leaf;

/// Where a tensor's gradient goes: to one output of the node that made it.
struct Edge {
  Ref<Node> node;
  int output = 0;
};

/// An input's shape, dtype and device, which its gradient is converted to before it is accumulated.
struct Form {
  Dims shape;
  DType dtype;
  Device device;
};

/// A function that is called with the complete gradient of one of a node's outputs, and gives the one to go on with.
struct Hook : RefCounted {
  int output = 0;
  std::function<Tensor(const Tensor& gradient)> function;  ///< Empty once the hook has been removed.
};

/// One recorded op.
class Node : public RefCounted {
 public:
  struct Input {
    Edge edge;
    Form form;
  };

  explicit Node(std::string_view name, int output_count = 1);
  ~Node() override;

  /// Computes the gradients of the `wanted` inputs from those of the outputs, some of which may be undefined.
  virtual std::vector<Tensor> backward(std::span<const Tensor> gradients, const std::vector<bool>& wanted) = 0;
  /// Frees the tensors that were saved for `backward`.
  virtual void release_saved() {}
  virtual const Leaf* as_leaf() const { return nullptr; }

  void add_input(const Tensor& input);
  void add_input(Input input);
  const std::vector<Input>& inputs() const { return inputs_; }
  /// A unique number that is greater than those of the inputs' nodes, so sorting by it gives a topological order.
  uint64_t sequence() const { return sequence_; }
  /// The greatest sequence number so far.
  static uint64_t last_sequence();

  const std::string_view name;
  const int output_count;
  /// How many backward passes have run this node, and whether any of them ran without `retain_graph`.
  uint32_t passes = 0;
  bool is_spent = false;

  std::vector<Ref<Hook>> hooks;
  /// Weak references to the results that keep their gradients though they are not leaves.
  std::vector<Ref<Leaf>> retainers;

  /// Set while anomalies are being detected: it describes the code that is running, for `origin`.
  static inline std::string (*describe_origin)() = nullptr;
  std::string origin;

 private:
  void destroy() final;

  std::vector<Input> inputs_;
  uint64_t sequence_;
  Node* next_to_destroy_ = nullptr;
};

}  // namespace tw
