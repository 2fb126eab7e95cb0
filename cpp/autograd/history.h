// How an op records itself:
//
//   return History("mul")
//       .input(a, [b = Saved(b)](const Tensor& g) { return g * *b; })
//       .input(b, [a = Saved(a)](const Tensor& g) { return g * *a; })
//       .output(out);
//
// Formulas are ordinary ops, so they can be differentiated again. The backward pass sums away any broadcasting and
// restores each input's dtype and device.
#pragma once

#include <functional>

#include "autograd/tensor.h"

namespace tw {

/// A tensor, perhaps undefined, kept for the backward pass. Reading it throws if its elements have changed.
class Saved {
 public:
  Saved() = default;
  explicit Saved(const Tensor& input);
  /// The op's own result. Its edge is not held, since a node that held itself would never be freed.
  static Saved output(const Tensor& result, int index = 0);

  Tensor operator*() const;

  /// The node whose `backward` is running.
  static inline Node* running = nullptr;

 private:
  View view_;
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

  /// Keeps `formula`, and what it has saved, only if `tensor` needs a gradient.
  /// A formula that `saves` tensors is freed by the backward pass; the others can be used again.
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
