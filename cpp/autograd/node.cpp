#include "autograd/node.h"

#include "autograd/tensor.h"

namespace tw {
namespace {

uint64_t newest = 0;

}  // namespace

Node::Node(std::string_view name, int output_count) : name(name), output_count(output_count), sequence_(++newest) {
  if (describe_origin != nullptr) origin = describe_origin();
}

Node::~Node() = default;

uint64_t Node::last_sequence() { return newest; }

void Node::add_input(const Tensor& input) { add_input({input.edge(), input.form()}); }

void Node::add_input(Input input) {
  inputs_.push_back(std::move(input));
  sequence_ = ++newest;  // If the input is a view, its node may have been made after this one.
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
