#pragma once

#include <vector>

#include "core/commands.h"

namespace tw::gpu {

/// The `Require` commands since the last read. Reading each would stall, so the GPU records the first failure.
struct DeferredChecks {
  std::vector<Error> errors;
  View first_violated;  ///< An int32: 0, or one more than an index into `errors`.

  void add(const Require& command);
  /// Throws the error that a value read from `first_violated` stands for, if any.
  void raise(int32_t number) const;
};

}  // namespace tw::gpu
