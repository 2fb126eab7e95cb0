#pragma once

#include <functional>

#include "ops/operands.h"

namespace tw {

/// Gradient checkpointing: `function(inputs)`, saving only the inputs. The backward pass runs `function` again, so its
/// intermediate tensors exist only while it runs. `name` must outlive the graph.
Tensor checkpoint(std::string_view name, const Tensors& inputs, std::function<Tensor(const Tensors&)> function);

using TensorFunction = std::function<Tensors(const Tensors&)>;

/// Checkpointing for a function that may also use tensors other than `inputs`. Its graph is recorded as usual, but the
/// tensors that the graph saved are dropped. The first that a backward pass needs brings all of them back, by running
/// the function again. With `preserves_random_state`, that run draws the same random numbers.
Tensors checkpoint_closure(const TensorFunction& function, const Tensors& inputs, bool preserves_random_state);

/// The gradients of `function(inputs)` for the inputs that are `wanted`, by running it with a history of its own.
Tensors recompute_gradients(const std::function<Tensor(const Tensors&)>& function, const Tensors& inputs,
                            const std::vector<bool>& wanted, const Tensor& gradient);

/// Finds the gradients of all the inputs that are `wanted` in one go.
using JointFormula =
    std::function<Tensors(const Tensors& inputs, const std::vector<bool>& wanted, const Tensor& gradient)>;
/// Gives `result` a history that saves every input, some of which may be undefined, for `formula`.
Tensor record_jointly(std::string_view name, const Tensors& inputs, Tensor result, JointFormula formula);

}  // namespace tw
