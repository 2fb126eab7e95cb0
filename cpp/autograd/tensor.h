#pragma once

#include "autograd/node.h"

namespace tw {

struct TensorBody;

/// A `View` with its autograd history. Copies refer to the same tensor, as variables do in Python.
class Tensor {
 public:
  Tensor() = default;
  explicit Tensor(View view);
  /// A 0-d CPU tensor that stands for a plain number, and so has the lowest priority in dtype promotion.
  static Tensor number(View view);

  explicit operator bool() const { return static_cast<bool>(body_); }
  bool is(const Tensor& other) const { return body_ == other.body_; }
  /// Whether this is the only reference to the tensor, and nothing else shares its storage.
  bool is_unique() const;

  const View& view() const;
  const Dims& shape() const { return view().shape; }
  int rank() const { return view().rank(); }
  /// The size of a possibly negative dimension.
  int64_t size(int dim) const { return shape()[dim < 0 ? dim + rank() : dim]; }
  int64_t numel() const { return view().numel(); }
  DType dtype() const { return view().dtype(); }
  Device device() const { return view().device(); }
  Form form() const { return {shape(), dtype(), device()}; }
  bool is_number() const;
  /// Points the tensor at other data, keeping its identity.
  void set_view(View view) const;

  /// Empty unless the tensor requires a gradient.
  const Edge& edge() const;
  void set_edge(Edge edge) const;
  bool requires_grad() const { return static_cast<bool>(edge().node); }
  void set_requires_grad(bool requires_grad) const;
  bool is_leaf() const;
  Tensor& grad() const;
  /// Makes `backward` fill `grad` even if this is not a leaf.
  void retain_grad() const;
  bool retains_grad() const;
  /// Drops the history, so that this is a leaf that requires no gradient.
  void detach_in_place() const;

  /// The tensor that this one is a view of, if in-place writes to this view must be recorded in its history.
  const Tensor& base() const;
  /// Makes this a view of `source`, or of its base.
  void set_base(const Tensor& source) const;
  /// Rebuilds a view's edge, which goes stale when its base is written in place. cpp/ops sets this.
  static inline Edge (*derive_view_edge)(const Tensor& base, const View& view) = nullptr;

 private:
  friend class Leaf;
  Ref<TensorBody> body_;
};

/// The node that receives a leaf tensor's gradient, like PyTorch's AccumulateGrad.
class Leaf final : public Node {
 public:
  explicit Leaf(TensorBody* body) : Node("leaf"), body_(body) {}
  std::vector<Tensor> backward(std::span<const Tensor> /*gradients*/, const std::vector<bool>& /*wanted*/) override {
    return {};
  }

  /// Undefined if the leaf has been freed. The pointer is weak, since a `grad` with a history would form a cycle.
  Tensor tensor() const;
  const Leaf* as_leaf() const override { return this; }
  void forget() { body_ = nullptr; }

 private:
  TensorBody* body_;
};

struct TensorBody final : RefCounted {
  explicit TensorBody(View view) : view(std::move(view)) {}
  ~TensorBody() override {
    if (leaf) leaf->forget();
  }

  View view;
  bool is_number = false;
  bool retains_grad = false;
  Edge edge;
  Ref<Leaf> leaf;
  Tensor grad;
  Tensor base;
  uint64_t base_sequence = 0;  ///< The sequence number of the base's node when `edge` was made.
};

inline const View& Tensor::view() const { return body_->view; }
inline bool Tensor::is_number() const { return body_->is_number; }
inline bool Tensor::retains_grad() const { return body_->retains_grad; }
inline Tensor& Tensor::grad() const { return body_->grad; }

/// Turns gradient recording on or off for the lifetime of this object.
class GradMode {
 public:
  explicit GradMode(bool on) : previous_(std::exchange(enabled, on)) {}
  GradMode(const GradMode&) = delete;
  GradMode& operator=(const GradMode&) = delete;
  ~GradMode() { enabled = previous_; }

  static inline bool enabled = true;

 private:
  bool previous_;
};

/// Whether an op on this tensor, which may be undefined, must be recorded.
inline bool is_tracked(const Tensor& tensor) { return GradMode::enabled && tensor && tensor.requires_grad(); }

}  // namespace tw
