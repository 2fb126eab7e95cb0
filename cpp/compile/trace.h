#pragma once

#include "autograd/tensor.h"
#include "compile/buffer.h"

namespace tw::program {

/// A tensor that came to a traced function from outside. Its views here are of buffers.
struct Source {
  Tensor captured;  ///< Undefined for an argument. The arguments come first, in order.
  View view;
  bool requires_grad;
  bool is_leaf;
  View grad;  ///< Empty if it had none.

  // What the function left behind.
  bool requires_grad_after = false;
  bool replaces_grad = false;
  View new_grad;
};

/// All that one call of a function did.
struct Trace {
  bool grad_mode = false;
  std::vector<Source> sources;
  Commands commands;
  std::vector<View> outputs;
  uint64_t random_draws = 0;
  /// Why it cannot be replayed, completing "because it...". Empty if it can.
  std::string_view obstacle;
  /// Whether it left new tensors behind, as a first call that sets up state does.
  bool made_state = false;
};

}  // namespace tw::program
