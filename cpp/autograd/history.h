// How an op records its gradient formulas for the backward pass:
//
//   return History("mul")
//       .input(a, [b = Saved(b)](const Tensor& g) { return g * *b; })
//       .input(b, [a = Saved(a)](const Tensor& g) { return g * *a; })
//       .output(out);
//
// Formulas are made of ordinary ops, so they can be differentiated again. The backward pass sums away any broadcasting
// and restores each input's dtype and device.
#pragma once

#include <functional>

#include "autograd/tensor.h"

namespace tw {

/// The elements of a saved tensor, where a checkpoint may drop them and later compute them again.
struct Droppable : RefCounted {
  View view;
  uint32_t version = 0;
  /// Set once `view` has been dropped. Calling it brings `view` back.
  std::function<void()> restore;
};

/// A tensor saved for the backward pass. It may be undefined. Reading it throws if it has since been changed in place.
class Saved {
 public:
  Saved() = default;
  explicit Saved(const Tensor& input);
  /// Saves the op's own result. It does not keep the result's edge, which would be a reference cycle through the node.
  static Saved output(const Tensor& result, int index = 0);

  Tensor operator*() const;

  /// The node whose `backward` is running.
  static inline Node* running = nullptr;
  /// While a checkpoint records, it lists here the elements of everything that is saved.
  static inline std::vector<Ref<Droppable>>* droppables = nullptr;

 private:
  View view_;
  Ref<Droppable> droppable_;  ///< In place of `view_` and `version_`.
  Edge edge_;
  uint32_t version_ = 0;
  bool is_output_ = false;
  bool is_number_ = false;
};

/// A node with one output, and a formula for each input's gradient.
class FormulaNode final : public Node {
 public:
  using Formula = std::function<Tensor(const Tensor& gradient)>;
  using Node::Node;

  void add(const Tensor& input, Formula formula, bool saves_tensors);
  std::vector<Tensor> backward(std::span<const Tensor> gradients, const std::vector<bool>& wanted) override;
  void release_saved() override;

 private:
  std::vector<Formula> formulas_;
  bool saves_tensors_ = false;
};

class History {
 public:
  explicit History(std::string_view name) : name_(name) {}

  /// Records `formula` as the gradient for the input `tensor`, if that requires a gradient.
  /// If a formula `saves` tensors, the backward pass frees the node's formulas. Otherwise the node can run again.
  template <class Formula>
  History& input(const Tensor& tensor, Formula formula, bool saves = !std::is_trivially_destructible_v<Formula>) {
    if (is_tracked(tensor)) node().add(tensor, std::move(formula), saves);
    return *this;
  }

  Tensor output(Tensor result) const;

 private:
  FormulaNode& node();

  std::string_view name_;
  Ref<FormulaNode> node_;
};

/// The formula of an op that passes its gradient straight through.
inline constexpr auto kUnchanged = [](const Tensor& gradient) { return gradient; };

[[noreturn]] void fail_graph_freed(const Node& node);

}  // namespace tw
