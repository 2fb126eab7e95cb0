#pragma once

#include "ops/operands.h"

namespace tw {

/// Keeps ops that read a GPU's data from waiting for it. Their first reads get `answers`, in order. The next read
/// throws, and its source becomes `wanted`: the caller reads that asynchronously, and runs the ops again with one more
/// answer. The ops must therefore be deterministic, and have no side effects.
class ReadReplay final : Interceptor {
 public:
  explicit ReadReplay(Tensors answers) : answers_(std::move(answers)) {}

  OptionalTensor wanted;

 private:
  void intercept(const Command& command) override;

  Tensors answers_;
  size_t next_ = 0;
};

}  // namespace tw
