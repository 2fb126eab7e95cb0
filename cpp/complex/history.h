// autograd/history.h for tensors of either field. A formula follows PyTorch's convention:
//
//   return FieldHistory("mul", out)
//       .input(a, [b = FieldSaved(b)](const FieldTensor& g) { return g * conj(*b); })
//       .input(b, [a = FieldSaved(a)](const FieldTensor& g) { return g * conj(*a); })
//       .output();
//
// A real input gets the real part of what its formula gives.
#pragma once

#include "complex/tensor.h"

namespace tw::any_field {

class FieldSaved {
 public:
  FieldSaved() = default;
  explicit FieldSaved(const FieldTensor& input) : data_(input.data), is_complex_(input.is_complex) {}
  /// Saves one of the op's own results.
  static FieldSaved output(const FieldTensor& result, int index = 0);

  FieldTensor operator*() const { return {*data_, is_complex_}; }

 private:
  Saved data_;
  bool is_complex_ = false;
};

inline bool is_tracked(const FieldTensor& tensor) { return is_tracked(tensor.data); }

class FieldHistory {
 public:
  using Formula = std::function<FieldTensor(const FieldTensor& gradient)>;

  /// `result` must have no history yet.
  FieldHistory(std::string_view name, FieldTensor result) : history_(name), result_(std::move(result)) {}

  template <class Callable>
  FieldHistory& input(const FieldTensor& tensor, Callable formula) {
    if (is_tracked(tensor)) add(tensor, std::move(formula), !std::is_trivially_destructible_v<Callable>);
    return *this;
  }

  FieldTensor output() const { return {history_.output(result_.data), result_.is_complex}; }

 private:
  void add(const FieldTensor& tensor, Formula formula, bool saves);

  History history_;
  FieldTensor result_;
};

/// Gives the gradient of each input, which may be undefined, from those of the outputs. An output that the loss does
/// not depend on has an undefined gradient.
using JointFormula = std::function<FieldTensors(const FieldTensors& gradients)>;

/// Gives `outputs`, which must have no history yet, one node for all their inputs' gradients.
void record_gradients(std::string_view name, const FieldTensors& inputs, const FieldTensors& outputs,
                      JointFormula formula);

}  // namespace tw::any_field

namespace tw {

using any_field::FieldHistory;
using any_field::FieldSaved;

}  // namespace tw
