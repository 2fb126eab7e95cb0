#pragma once

#include "autograd/tensor.h"
#include "compile/buffer.h"

namespace tw::compile {

/// An argument or a captured tensor of a traced function. Its views here are of buffers.
struct TraceInput {
  Tensor captured;  ///< Undefined for an argument. The arguments come first, in order.
  View view;
  bool requires_grad;
  bool is_leaf;
  View grad;  ///< Empty if it had none.

  // The function's effects on it.
  bool requires_grad_after = false;
  bool replaces_grad = false;
  View new_grad;
};

/// A record of one call of a function.
struct Trace {
  bool grad_mode = false;
  std::vector<TraceInput> inputs;
  Commands commands;
  std::vector<View> outputs;
  uint64_t random_draws = 0;
  /// Why it cannot be replayed, completing "because it...". Empty if it can.
  std::string fallback_reason;
  /// Whether it left new tensors behind, as a first call that sets up state does.
  bool made_state = false;
};

}  // namespace tw::compile
