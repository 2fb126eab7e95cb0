#include "autograd/node.h"

#include "autograd/tensor.h"

namespace tw {
namespace {

uint64_t last_sequence = 0;

}  // namespace

Node::Node(std::string_view name, int output_count)
    : name(name), output_count(output_count), sequence_(++last_sequence) {}

void Node::add_input(const Tensor& input) {
  inputs_.push_back({input.edge(), input.form()});
  sequence_ = ++last_sequence;  // If `input` is a view, `edge()` may have just made a newer node.
}

// Deleting a node releases its inputs' nodes. They are queued, since recursion would overflow on a deep graph.
void Node::destroy() {
  static Node* queue = nullptr;
  static bool draining = false;
  next_to_destroy_ = std::exchange(queue, this);
  if (std::exchange(draining, true)) return;
  while (queue != nullptr) delete std::exchange(queue, queue->next_to_destroy_);
  draining = false;
}

}  // namespace tw
