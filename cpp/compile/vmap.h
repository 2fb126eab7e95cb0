// Runs a function that is written for one example on a whole batch, with one kernel for each of its commands.
//
// The function sees tensors of one example's shape, whose storages are placeholders. Every command that involves one is
// intercepted, and rewritten over storages that hold all the examples. Ops and autograd know nothing of this.
#pragma once

#include "ops/checkpoint.h"

namespace tw::compile {

/// What a random op does under `vmap`: fail, give every example the same numbers, or give each its own.
enum class Randomness : uint8_t { Error, Same, Different };

/// The function's results for each example, stacked. The first dimension of every input counts the examples.
Tensors vmap(const TensorFunction& function, const Tensors& inputs, Randomness randomness);

/// Whether commands are being batched.
bool is_batching();

}  // namespace tw::compile
