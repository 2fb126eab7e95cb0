#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/scalar.h"

namespace tw {

/// An elementwise op. The enumerators come from elementwise/definitions.inc.
enum class Op : uint8_t;

/// An elementwise formula in SSA form, which a back end runs in one pass. The last step is its result.
struct Expression {
  /// The CPU keeps a block of values for each step and input. A back end may take fewer inputs: see `Capabilities`.
  static constexpr int kMaxSteps = 64;
  static constexpr int kMaxInputs = 15;

  struct Step {
    enum class Kind : uint8_t { Input, Constant, Apply };
    Kind kind;
    Op op;
    /// For `Apply`, the earlier steps that it takes. Otherwise the first is an index into the inputs or constants.
    std::array<uint8_t, 3> operands;
  };

  std::vector<Step> steps;
  std::vector<Scalar> constants;

  int size() const { return static_cast<int>(steps.size()); }

  /// The expression whose value is its only input.
  static Expression identity() { return {.steps = {{Step::Kind::Input, {}, {}}}}; }
};

}  // namespace tw
